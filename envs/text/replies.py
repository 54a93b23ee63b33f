"""Finding the moves in a reply. A reply is untrusted, so all work here is linear in its length."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from pargym.errors import UsageError

Move = int | None  # None where no move can be read

_DECORATION = r"""[ \t*_`"']{0,8}"""
_MOVE_LABEL = re.compile(rf"(?<![^\W_])move{_DECORATION}:")
_PLAN_LABEL = re.compile(
    rf"(?:(?<![^\W_])plan|^[^\w\n]{{0,8}}moves){_DECORATION}:(?![ *]*\d+[ *.]*$)", re.MULTILINE
)
_NUMBERED = re.compile(r"[\W_]{0,8}(?:(?:step|move) )?(\d{1,9})[*_]{0,2}(?:[.):]| -)(.*)")
_MARKUP = re.compile(
    r"^[ \t]{0,8}```\w*[ \t]*$|\\(?:boxed|text\w*|math\w*)|</?(?:b|strong|code|answer)>", re.MULTILINE
)
_BACK_ARROW = re.compile(r"<[-=]|[←⇐⟵↔]|\\leftarrow")
_ARROW = re.compile(r"[-=]>|[→⇒⟶➔➜➡]|\\(?:to|rightarrow|longrightarrow)\b")
_WORD = re.compile(r"[^\W_]+")

_FILLER = r"(?:(?:move|go|slide|swipe|swim|drive) )?"
_BETWEEN_MOVES = re.compile(r"(?:(?:and|then|\d+) )+")
_JOINS = {"and", "also", "again"}
_DOUBTS = {"or", "then", "but", "no", "wait", "actually", "instead", "mean", "maybe", "perhaps", "illegal"}
_LONGEST_STATEMENT = 1000


class ReplyReader:
    """Reads the moves of one game.

    `spellings` has further ways to write some of the `names`, as regular expressions. They are matched
    against lower-case words with one space between them, in which an arrow has become "to".
    """

    def __init__(self, names: Sequence[str], spellings: Mapping[str, str]) -> None:
        plain = [_words(_cleaned(name)).split() for name in names]
        if not all(plain) or len(set(map("".join, plain))) < len(names):
            raise UsageError(
                f"a game in text needs action names that differ in letters or digits, not {names}"
            )
        patterns = [
            "|".join(filter(None, [spellings.get(name), " ?".join(words)]))
            for name, words in zip(names, plain, strict=True)
        ]
        longest_first = sorted(range(len(names)), key=lambda action: -len(plain[action]))
        choices = "|".join(f"(?P<_{action}>{patterns[action]})" for action in longest_first)
        self._move = re.compile(rf"\b{_FILLER}(?:{choices}) ")

    def move(self, reply: str) -> Move:
        """The move after the last "Move:", or the one that is the whole reply."""
        *before, rest = _MOVE_LABEL.split(_cleaned(reply))
        if before:
            return self._stated(next((line for line in rest.splitlines() if _WORD.search(line)), ""))
        found = self._move.fullmatch(_words(rest))
        return _action(found) if found else None

    def plan(self, reply: str) -> list[Move]:
        """The moves after the last "Plan:", or in the whole reply. There is at least one entry."""
        lines = _PLAN_LABEL.split(_cleaned(reply))[-1].splitlines()
        if numbered := [found for line in lines if (found := _NUMBERED.match(line))]:
            if any(int(found[1]) != number for number, found in enumerate(numbered, 1)):
                return [None]  # two lists, or one with steps left out
            return [move for found in numbered for move in self._run(found[2]) or [self._stated(found[2])]]
        rows = [self._listed(line) for line in lines if _WORD.search(line)]
        of_moves = [number for number, row in enumerate(rows) if 2 * row.count(None) < len(row)]
        if not of_moves:
            return [None]
        return [move for row in rows[of_moves[0] : of_moves[-1] + 1] for move in row]

    def _stated(self, line: str) -> Move:
        """The move with which the line begins, unless what follows puts it in doubt."""
        line = line[:_LONGEST_STATEMENT]
        words = _words(line)
        if not (first := self._move.match(words)) or words.startswith("or ", first.end()):
            return None
        first_sentence = len(_words(re.split(r"[.!]\s", line)[0]))
        for other in self._move.finditer(words, first.end()):
            between = set(words[first.end() : other.start()].split())
            joined = between <= _JOINS and (other.start() < first_sentence or other.end() == len(words))
            if _action(other) != _action(first) and (joined or between & _DOUBTS):
                return None
        return _action(first)

    def _listed(self, line: str) -> list[Move]:
        items = filter(_WORD.search, re.split("[,;]", line))
        return self._run(line) or [move for item in items for move in self._run(item) or [None]]

    def _run(self, text: str) -> list[Move]:
        """The moves of a text that has nothing else in it."""
        words, place = _words(text), 0
        moves: list[Move] = []
        while place < len(words):
            if found := self._move.match(words, place):
                moves.append(_action(found))
            elif not (found := _BETWEEN_MOVES.match(words, place)):
                return []
            place = found.end()
        return moves


def _cleaned(text: str) -> str:
    text = _MARKUP.sub(" ", unicodedata.normalize("NFKC", text).casefold().replace("\r\n", "\n"))
    return _ARROW.sub(" to ", _BACK_ARROW.sub(" back ", text))


def _words(text: str) -> str:
    """Each word with a space after it."""
    return " ".join([*_WORD.findall(text), ""])


def _action(found: re.Match[str]) -> int:
    return int(str(found.lastgroup)[1:])
