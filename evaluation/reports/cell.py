"""A figure in a table, with what a paper prints beside it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    """The terminal shows only the text. The other formats add the spread, and set the best in bold."""

    text: str
    spread: str = ""
    is_best: bool = False
