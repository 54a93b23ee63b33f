"""Public names that load on first use, so that importing their module stays quick."""

import ast
import inspect
import sys
from importlib import import_module
from typing import Any


def export_lazily(name: str) -> None:
    """Make a module give the names that it imports as `x as x`, also those under `if TYPE_CHECKING`."""
    module = sys.modules[name]
    sources = {
        alias.name: str(node.module)
        for node in ast.walk(ast.parse(inspect.getsource(module)))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname == alias.name
    }

    def find(wanted: str) -> Any:
        if wanted not in sources:
            raise AttributeError(f"module {name!r} has no attribute {wanted!r}")
        return getattr(import_module(sources[wanted]), wanted)

    vars(module).update(
        __all__=sorted(sources), __getattr__=find, __dir__=lambda: sorted({*vars(module), *sources})
    )
