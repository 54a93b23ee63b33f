"""Telling the user's own source files from installed libraries."""

import sys
from pathlib import Path
from types import ModuleType


def user_modules() -> list[ModuleType]:
    """The loaded modules that are the user's own source: another machine lacks them, and they get edited."""
    return [module for name, module in sorted(sys.modules.copy().items()) if _is_users(name, module)]


def _is_users(name: str, module: object) -> bool:
    if type(module) is not ModuleType or module.__name__ != name:
        return False
    file, package = Path(vars(module).get("__file__") or ""), name.partition(".")[0]
    if package == "pargym" or package in sys.stdlib_module_names:
        return False
    return file.suffix == ".py" and {"site-packages", "dist-packages"}.isdisjoint(file.parts)
