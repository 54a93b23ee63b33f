"""Stopping the user's code from inside, and finding the user's line."""

import sys
import threading
from types import FrameType
from typing import NoReturn

from pargym.user_code import is_standard

REPLAY = "_replay_once"  # the function that calls the user's code
_OUR_FOLDER = __file__.removesuffix("signals.py")
_LIBRARIES = ("pargym.", "numpy.", "scipy.", "gymnasium.core", "gymnasium.spaces.", "gymnasium.utils.")


class Signal(BaseException):
    """It passes any `except Exception` of the user's. One that a bare `except` swallows is raised again."""


class Refusal(Signal):
    """No true table can be made. The message says why, and calls the env or the policy "it"."""


class Restart(Signal):
    """Something has been learnt about the env, so the listing must begin again."""


class Abandon(Signal):
    """This replay need go no further."""


class _Raised(threading.local):
    signal: Signal | None = None


raised = _Raised()


def send(signal: Signal) -> NoReturn:
    raised.signal = raised.signal or signal
    raise signal


def refuse(message: str) -> NoReturn:
    send(Refusal(message))


def is_ours(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(_OUR_FOLDER)


def callers() -> list[FrameType]:
    """The frames that led here from the replay, innermost first, without our own."""
    frames, frame = [], sys._getframe().f_back
    while frame is not None and frame.f_code.co_name != REPLAY:
        if not frame.f_code.co_filename.startswith(_OUR_FOLDER):
            frames.append(frame)
        frame = frame.f_back
    return frames


def is_library(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__", "").startswith(_LIBRARIES) or is_standard(frame.f_globals)


def users_frame() -> FrameType | None:
    return next((frame for frame in callers() if not is_library(frame)), None)


def users_line() -> str:
    frame = users_frame()
    return "in a library" if frame is None else f"at {frame.f_code.co_filename}, line {frame.f_lineno}"
