"""Gymnasium environments in which every game has a par. Importing this registers their ids."""

from pargym.registry import register_all as _register_all

__all__ = ["__version__"]
__version__ = "0.1.0"

_register_all()
