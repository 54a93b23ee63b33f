"""Commands that a user can paste."""

import os
import re
import shlex
from collections.abc import Iterable

_PLAIN_ON_WINDOWS = re.compile(r"[\w+=:./\\-]+")


def command_line(words: Iterable[object], *, windows: bool = os.name == "nt") -> str:
    """The words, quoted for this system's shell. cmd.exe takes single quotes as part of a name."""
    return " ".join(map(_double_quoted if windows else shlex.quote, map(str, words)))


def _double_quoted(word: str) -> str:
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    # Backslashes count only before a quote. A doubled quote keeps cmd.exe inside the quoted text.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
