"""The public surface as data: each name's parameters, and each command's flags."""

import argparse
import inspect
from importlib import import_module


def parameters(function):
    """In order, as [name, kind, default]."""
    listed = inspect.signature(function).parameters.values()
    return [[p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in listed]


def flags(command):
    """By flag, or by a positional argument's place, as [how many values, default, required]."""
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"pargym.scripts.{command}").add_arguments(parser)
    positional = (f"#{place}" for place in range(99))
    return {
        (action.option_strings or [next(positional)])[0]: [action.nargs, action.default, action.required]
        for action in parser._actions
    }
