"""The command line: a thin module for each command."""

__all__: list[str] = []
