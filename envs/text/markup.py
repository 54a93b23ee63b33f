"""What a model writes around its answer: tags, boxes and Markdown."""

import re
import unicodedata
from collections.abc import Iterator

WORD = re.compile(r"[^\W_]+")

# No group may be possessive, as in (...)*+, since early releases of Python 3.11 match those wrongly.
_TAGGED = re.compile(r"<answer>((?:(?!</?answer>).)*)</answer>", re.DOTALL)
_BRACE = re.compile(r"\\boxed\s?\{|[{}]")
_MARKUP = re.compile(
    r"^[ \t]{0,8}```\w*[ \t]*$|</?(?:b|strong|code|answer)>|<\|?\w++\|>"
    r"|\\(?:boxed|text\w*|math\w*|(?:left|right|quad)\b)",
    re.MULTILINE,
)
_BACK_ARROW = re.compile(r"<[-=]|[←⇐⟵↔]|\\leftarrow")
_ARROW = re.compile(r"[-=]>|[→⇒⟶➔➜➡]|\\(?:to|rightarrow|longrightarrow)\b")
_COMMENT = re.compile(r"(?:(?<=[\])],)|(?<=\[))(?:\s*+(?:#|//).*)+|(?<=[\])])[ \t]*+(?:#|//).*")
_LIST_OF_LISTS = re.compile(r"(?=\[\s*+[\[(]\s*+\d)")
_NUMBERS = re.compile(r"(?:\[\s*+\]|[\[(]\s*+(\d++(?:,[\s\\]*+\d++)+)\s*+[\])])([\s,]*+\])?")


def folded(text: str) -> str:
    """In lower case, and with one form of each letter."""
    pieces = re.findall(r"(?s).{1,500}", text)  # to normalise a long run of accents takes quadratic time
    text = "".join(unicodedata.normalize("NFKC", piece) for piece in pieces)
    return text.casefold().replace("\r\n", "\n")


def tagged(text: str) -> list[str]:
    return _TAGGED.findall(text)


def boxed(text: str) -> Iterator[str]:
    """What each box holds. Of boxes within boxes, only the innermost counts."""
    start, depth = None, 0
    for brace in _BRACE.finditer(text):
        if len(brace[0]) > 1:
            start, depth = brace.end(), 0
        depth += -1 if brace[0] == "}" else 1
        if start is not None and depth == 0:
            yield text[start : brace.start()]
            start = None


def plain(text: str) -> str:
    """Without markup. An arrow becomes "to", and a list of numbers such as [1, 0, 2] the word "1x0x2"."""
    text = _COMMENT.sub("", _MARKUP.sub(" ", text))
    text = _NUMBERS.sub(_as_word, _LIST_OF_LISTS.sub("\n\n", text))
    return _ARROW.sub(" to ", _BACK_ARROW.sub(" back ", text))


def words_of(text: str) -> str:
    """Each word with a space after it."""
    return " ".join([*WORD.findall(text), ""])


def _as_word(numbers: re.Match[str]) -> str:
    word = "x".join(WORD.findall(numbers[1] or "")) or "empty"
    return f"[{word}]" + ("\n\n" if numbers[2] else "")  # a list of lists gets a paragraph to itself
