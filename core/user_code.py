"""Telling the user's own source files from installed libraries."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

_STANDARD_LIBRARY = str(Path(os.__file__).parent)


def user_modules() -> list[ModuleType]:
    """The loaded modules that are the user's own source: another machine lacks them, and they get edited."""
    return [module for name, module in sorted(sys.modules.copy().items()) if _is_users(name, module)]


def is_standard(module: Mapping[str, Any]) -> bool:
    """Whether these are the globals of one of Python's own modules. A user's turtle.py is not one."""
    name, file = module.get("__name__", ""), module.get("__file__") or ""
    is_elsewhere = file.endswith(".py") and not file.startswith(_STANDARD_LIBRARY)
    return name.partition(".")[0] in sys.stdlib_module_names and not is_elsewhere


def _is_users(name: str, module: object) -> bool:
    if type(module) is not ModuleType or module.__name__ != name:
        return False
    file, package = Path(vars(module).get("__file__") or ""), name.partition(".")[0]
    if package == "pargym" or is_standard(vars(module)):
        return False
    return file.suffix == ".py" and {"site-packages", "dist-packages"}.isdisjoint(file.parts)
