"""Telling a language model's thoughts from its answer."""

import re
import warnings
from typing import NamedTuple

from pargym.errors import invalid


class Markers(NamedTuple):
    """Regular expressions for what opens a thought, and what closes it."""

    opening: str
    closing: str


_NOTHING = "(?!)"

# A "bare" form is what is left once a tokenizer has dropped its special tokens. Of Mistral's, nothing is.
MARKERS = {
    "think": Markers("(?i:<think>)", "(?i:</think>)"),
    "thinking": Markers("(?i:<thinking>)", "(?i:</thinking>)"),
    "mistral": Markers(r"(?i:\[THINK\])", r"(?i:\[/THINK\])"),
    "gemma": Markers(r"<\|channel>thought", r"<channel\|>"),
    "bare_gemma": Markers(r"\A\s*thought\r?\n", _NOTHING),
    "gpt_oss": Markers(r"<\|channel\|>analysis(?:<\|message\|>)?", r"<\|channel\|>final"),
    "bare_gpt_oss": Markers(r"\A\s*analysis(?=(?s:.*)assistantfinal)", r"assistantfinal|\Afinal(?=[A-Z])"),
}

_MARKER = re.compile(
    "|".join(
        f"(?P<opens_{name}>{opening})|(?P<closes_{name}>{closing})"
        for name, (opening, closing) in MARKERS.items()
    )
)
_OPENING_AT_THE_END = re.compile(rf"(?:{'|'.join(each.opening for each in MARKERS.values())})\s*\Z")


def without_thinking(reply: str, *, opened: bool = False) -> tuple[str, bool]:
    """What the reply says outside its thoughts, and whether it closed one that it did not open.

    Nothing is left of a reply whose thinking was cut off. `opened` says that it begins within a thought.
    """
    markers = list(_MARKER.finditer(reply))
    if opened and not markers:
        return "", False
    kept, unclosed, closed_another = list[str](), set[str](), False
    place = markers[0].start() if opened else 0
    for marker in markers:
        if not unclosed:
            kept.append(reply[place : marker.start()])
        role, _, name = str(marker.lastgroup).partition("_")
        place = marker.end()
        if role == "opens":
            unclosed.add(name)
        elif name in unclosed:
            unclosed.remove(name)
        else:  # the chat template wrote the opening marker
            closed_another |= not unclosed and any(map(str.strip, kept))
            kept, unclosed = [], set()
    return "" if unclosed else "\n".join([*kept, reply[place:]]), closed_another


class ChatTemplate:
    """What is known of one model's template. With `thinking`, it opens a thought before every reply."""

    def __init__(self, thinking: bool) -> None:
        if not isinstance(thinking, bool):
            raise invalid("thinking", thinking, "True or False")
        self._thinking, self._has_warned = thinking, False

    def answer_in(self, reply: str, prompt: str = "") -> str:
        """The reply without its thoughts. `prompt` is the text that it goes on from, if that is known."""
        opened = self._thinking or _OPENING_AT_THE_END.search(prompt) is not None
        answer, closed_another = without_thinking(reply, opened=opened)
        if closed_another and not opened and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                "Warning: a reply closes a thought that it did not open. If the chat template opens it, give "
                "thinking=True, or else a thought that is cut off will be read as the answer.",
                stacklevel=3,
            )
        return answer
