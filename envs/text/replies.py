"""Finding the moves in a reply. A reply is untrusted, so all work here is linear in its length."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pargym.envs.text.markup import WORD, boxed, folded, plain, tagged, words_of
from pargym.envs.text.thinking import without_thinking
from pargym.errors import UsageError

_DECORATION = r"""[ \t*_`"']{0,8}"""
_MOVE_LABEL = re.compile(rf"(?<![^\W_])(?:(move)|answer|action){_DECORATION}:")
_PLAN_LABEL = re.compile(
    rf"(?<![^\W_])(?<!legal )(?:(?:(plan)|answer|(?:moves|solution)(?: is| are)?){_DECORATION}:"
    rf"|moves{_DECORATION}=(?=\s*+\[))"
)
# What stands before a label, the strongest first. "No, wait." is as good as a new line.
_BEFORE_A_LABEL = [
    re.compile(
        rf"(?:{start})[\W_]{{0,12}}"
        r"(?:(?:so|here is|here.s|my|final|best|chosen|correct|corrected|revised)[ ,*_]{1,4}){0,4}\Z"
    )
    for start in (r"\n|\b(?:hmm|wait|actually|oops|sorry|no(?=[,.!])).{0,40}[.!?,]\s", r"[.!?]\s")
]
_TAKEN_BACK = re.compile(
    r"(?:^|[.!?]\s)[\W_]{0,8}(?:no[,.!]|(?:(?:but )?wait|actually|oops|sorry|correction|or|on second)\b)",
    re.MULTILINE,
)
_NUMBERED = re.compile(r"[\W_]{0,8}(?:(?:step|move) )?(\d{1,9})[*_]{0,2}(?:[.):]| -)(.*)")
_LIST_ITEM = re.compile(r"\s*+(?:[-*•]|\d++[.)])\s")
_ASIDE = re.compile(r"[.!]\s|\s(?:\(|-\s|(?=because |since |so that |which ))|\N{EM DASH}")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])(?<!^right.)\s+")  # "Right. Let me think." is no move
_REMARK = re.compile(r"\s\((?!or |maybe )[^()]*+\)")
_BRACKETED = re.compile(r"\[([^\[\]]*+)\]")

_FILLER = r"(?:(?:move|go|slide|swipe|swim|drive) )?"
_LEAD_IN = (
    r"(?:(?:so|therefore) )?"
    r"(?:(?:i|we) (?:will |ll )?(?:play |choose )?|let s |the answer is "
    r"|(?:my|the best) (?:move|answer) is |(?:my|the) final answer is )?"
)
_BETWEEN_MOVES = re.compile(r"(?:(?:and|then|\d+) )+")
_JOINS = {"and", "then", "also", "again"}
_DOUBTS = {"or", "but", "no", "wait", "actually", "instead", "mean", "maybe", "perhaps", "illegal"}
_DENIALS = {"or", "not", "t", "cannot", "never", "illegal"}  # the "t" of "can't"
_LONGEST_STATEMENT = 1000


class Move(NamedTuple):
    action: int
    words: str  # as it was written, for `Game.misnames`


Plan = list[Move | None]  # None where no move can be read


class ReplyReader:
    """Reads the moves of one game.

    `spellings` has further ways to write some of the `names`, as regular expressions. They are matched
    against the lower-case words of `markup.plain`, with one space between them.
    """

    def __init__(self, names: Sequence[str], spellings: Mapping[str, str]) -> None:
        spelt = [words_of(plain(folded(name))).split() for name in names]
        if not all(spelt) or len(set(map("".join, spelt))) < len(names):
            raise UsageError(
                f"a game in text needs action names that differ in letters or digits, not {names}"
            )
        patterns = [
            "|".join(filter(None, [spellings.get(name), " ?".join(words)]))
            for name, words in zip(names, spelt, strict=True)
        ]
        longest_first = sorted(range(len(names)), key=lambda action: -len(spelt[action]))
        choices = "|".join(f"(?P<_{action}>{patterns[action]})" for action in longest_first)
        self._move = re.compile(rf"\b{_FILLER}(?:{choices}) ")
        purpose = "(?(verb)(?:to .*)?)"  # "Move left to merge", but not "Left to right"
        self._sentence = re.compile(rf"(?P<verb>(?=move |i |we ))?{_LEAD_IN}{self._move.pattern}{purpose}")

    def move(self, reply: str) -> Move | None:
        """The one move that the reply gives as its answer, if that is clear."""
        text, is_marked = self._answer(reply)
        rest = _after_label(text, _MOVE_LABEL, lambda part: self._move.match(words_of(part)))
        if rest is not None:
            return self._stated(next(filter(WORD.search, rest.splitlines()), ""))
        if whole := self._move.fullmatch(words_of(text)):
            return _move_of(whole)
        return self._unlabelled(text) or (self._stated(text) if is_marked else None)

    def plan(self, reply: str) -> Plan:
        """The moves that the reply gives as its answer. There is at least one entry."""
        text, _ = self._answer(reply)
        rest = _after_label(text, _PLAN_LABEL, lambda part: any(map(any, self._lists(part))))
        lists = self._lists(text if rest is None else rest)
        lists = list(filter(_is_mostly_moves, lists)) or lists or [[None]]
        if rest is not None and not _TAKEN_BACK.search(rest):
            return lists[0]  # the others explain it
        fullest = max(lists, key=lambda moves: len(moves) - moves.count(None))
        pairs = (pair for moves in lists for pair in zip(moves, fullest, strict=False))
        return (
            [None] if any(one and other and one.action != other.action for one, other in pairs) else fullest
        )

    def _answer(self, reply: str) -> tuple[str, bool]:
        """The part of a reply that holds the answer, and whether a tag or a box marks it."""
        answer, _ = without_thinking(reply)
        text, is_marked = folded(answer), False
        for find in (tagged, boxed):
            for part in list(find(text))[::-1]:
                words = words_of(plain(part))
                # A lone number counts the moves, unless the game has a move of that name.
                if self._move.match(words) or (words and not words.strip().isdecimal()):
                    text, is_marked = part, True
                    break
        return "\n" + plain(text), is_marked

    def _stated(self, line: str) -> Move | None:
        """The move with which the line begins, unless what follows puts it in doubt."""
        statement, *asides = _ASIDE.split(
            line[:_LONGEST_STATEMENT].replace("instead of", "not").replace("but not", "not")
        )
        words = "".join([words_of(statement), *map(_without_idle_doubts, asides)])
        if not (first := self._move.match(words)) or words.startswith("or ", first.end()):
            return None
        first_sentence = len(words_of(statement))
        for other in self._move.finditer(words, first.end()):
            between = set(words[first.end() : other.start()].split())
            joined = between <= _JOINS and (other.start() < first_sentence or other.end() == len(words))
            if other.lastgroup != first.lastgroup and (joined or between & _DOUBTS):
                return None
        return _move_of(first)

    def _unlabelled(self, text: str) -> Move | None:
        """The move that has a sentence or brackets to itself, if no other has and it is not taken back."""
        moves: list[Move] = []
        for line in text.splitlines():
            for sentence in [] if _LIST_ITEM.match(line) else _BETWEEN_SENTENCES.split(line):
                if moves and _TAKEN_BACK.match(sentence):
                    return None
                if sentence.endswith(("?", ":")):
                    continue
                statement, *asides = _ASIDE.split(sentence.replace("right. ", "right "))
                if any(map(_TAKEN_BACK.match, asides)):
                    return None
                words = words_of(statement)
                found = [self._sentence.fullmatch(words)]
                if _DENIALS.isdisjoint(words.split()):
                    inside = [each for each in _BRACKETED.findall(statement) if not each[:1].isdecimal()]
                    found += [self._move.fullmatch(words_of(each)) for each in inside]
                moves += map(_move_of, filter(None, found))
        return moves[0] if len({move.action for move in moves}) == 1 else None

    def _lists(self, text: str) -> list[Plan]:
        """Each numbered list, and each run of lines with only moves in them, in order."""
        lines, lists = text.splitlines(), list[Plan]()
        done = 0
        for items in _numbered_lists(lines):
            if any(int(item[1]) != number for number, item in enumerate(items.values(), 1)):
                return [*lists, *self._unnumbered(lines[done : min(items)])]  # steps are left out
            moves = [
                move for item in items.values() for move in self._run(item[2]) or [self._stated(item[2])]
            ]
            lists += [*self._unnumbered(lines[done : min(items)]), moves]
            done = max(items) + 1
        return [*lists, *self._unnumbered(lines[done:])]

    def _unnumbered(self, lines: list[str]) -> list[Plan]:
        lists: list[Plan] = [[]]
        gap: Plan = []  # lines within a list that cannot be read
        lines = [sentence for line in lines for sentence in _BETWEEN_SENTENCES.split(line)]
        for before, line in zip(["", *lines], lines, strict=False):
            items = filter(WORD.search, re.split("[,;]", _REMARK.sub(" ", line)))
            row = self._run(line) or [move for item in items for move in self._run(item) or [None]]
            if _is_mostly_moves(row):
                lists[-1] += [*gap, *row] if lists[-1] else row
                gap = []
            elif row and (not before.strip() or line.rstrip(" *").endswith(":") or _TAKEN_BACK.match(line)):
                lists.append([])
            else:
                gap += row
        return list(filter(None, lists))

    def _run(self, text: str) -> Plan:
        """The moves of a text that has nothing else in it."""
        words, place = words_of(text), 0
        moves: Plan = []
        while place < len(words):
            if found := self._move.match(words, place):
                moves.append(_move_of(found))
            elif not (found := _BETWEEN_MOVES.match(words, place)):
                return []
            place = found.end()
        return moves


def _after_label(text: str, label: re.Pattern[str], has_answer: Callable[[str], object]) -> str | None:
    """All after the last of the strongest labels.

    Only the word that the prompt asks for, at the start of a line, is a label even where no answer follows.
    """
    end, rests = len(text), dict[int, int]()
    for found in list(label.finditer(text))[::-1]:
        before = text[max(0, found.start() - 80) : found.start()]
        rank = next((rank for rank, pattern in enumerate(_BEFORE_A_LABEL) if pattern.search(before)), 2)
        if rank not in rests and ((rank == 0 and found[1]) or has_answer(text[found.end() : end])):
            rests[rank] = found.end()
        if 0 in rests:
            break
        end = found.start()
    return text[rests[min(rests)] :] if rests else None


def _without_idle_doubts(aside: str) -> str:
    """Its words. "Or maybe left" doubts an answer, and "there is no fish up or left" only explains it."""
    aside = re.sub(r"(?<=\w) or ", " nor ", aside)
    aside = re.sub(r"th(?:at|is)(?: is|.s) (?:illegal|wrong)", "but", aside)
    words = WORD.findall(re.sub(r"\bno (?=\w)", "none ", aside))
    return "".join(f"{word} " for place, word in enumerate(words) if place < 2 or word not in _DOUBTS)


def _numbered_lists(lines: list[str]) -> Iterator[dict[int, re.Match[str]]]:
    """Each list's items by their line. The number 1 begins a new list."""
    items: dict[int, re.Match[str]] = {}
    for place, line in enumerate(lines):
        if item := _NUMBERED.match(line):
            if items and int(item[1]) == 1:
                yield items
                items = {}
            items[place] = item
    if items:
        yield items


def _is_mostly_moves(moves: Plan) -> bool:
    return 2 * moves.count(None) < len(moves)


def _move_of(found: re.Match[str]) -> Move:
    name = str(found.lastgroup)
    return Move(int(name[1:]), found[name])
