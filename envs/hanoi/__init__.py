"""The Tower of Hanoi."""

__all__: list[str] = []
