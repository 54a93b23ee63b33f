"""Noticing a real generator that the code draws from, though no stand-in took its place."""

import gc
import pickle
import random
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from pargym.listing.plain.chance.core import Chance
from pargym.listing.plain.chance.generators import GENERATORS, Desk, Generator, RandomState, StandIn
from pargym.listing.plain.signals import refuse

T = TypeVar("T")

_TRIES = 4
_SystemRandom = random.SystemRandom  # It has no state.


class _Watched(NamedTuple):
    name: str
    identity: int
    read: Callable[[], Any]
    write: Callable[[Any], object]
    state: Any

    def has_moved_from(self, state: Any) -> bool:
        return pickle.dumps(self.read()) != pickle.dumps(state)


class MissedGenerators:
    """It knows the state of every real generator in the process.

    Attributes:
        suspects: Those that have moved. Another thread may have moved them, so a replay must be caught at it.
    """

    def __init__(self, desk: Desk) -> None:
        kinds = {kind for base in GENERATORS for kind in (base, *base.__subclasses__())}
        kinds = {kind for kind in kinds if not issubclass(kind, StandIn | _SystemRandom)}
        found = [each for each in gc.get_objects() if type(each) in kinds]
        self._desk, self._watched = desk, [watched for each in found if (watched := _watch(each))]
        if torch := sys.modules.get("torch"):
            self._watched.append(_watch_torch(torch))
        self.suspects: list[_Watched] = []

    def find_suspects(self) -> bool:
        """Whether there are new ones."""
        new = [
            each
            for each in self._watched
            if each.identity not in self._desk.others_drew and each.has_moved_from(each.state)
        ]
        self._watched = [each for each in self._watched if not any(each is other for other in new)]
        self.suspects += new
        return bool(new)

    def watching(self, call: Callable[[], T], chance: Chance) -> Callable[[], T]:
        """The same call, which refuses if it moves a suspect, and does so each time that it is made again."""
        if not self.suspects:
            return call

        def watched() -> T:
            before = [each.read() for each in self.suspects]
            result = call()
            self._require_unmoved(before, call, chance)
            return result

        return watched

    def _require_unmoved(self, before: list[Any], call: Callable[[], object], chance: Chance) -> None:
        for suspect, state in zip(self.suspects, before, strict=True):
            for _ in range(_TRIES):
                if not suspect.has_moved_from(state):
                    break
                state, chance.picks = suspect.read(), 0
                call()
            else:
                suspect.write(suspect.state)
                refuse(
                    f"it draws from {suspect.name}, so that its chance cannot be listed; draw from "
                    "self.np_random, or pass that to the library which draws"
                )


def _watch(generator: Any) -> _Watched | None:
    name = f"a {type(generator).__name__} that is out of pargym's reach, such as another library's"
    if isinstance(generator, Generator):
        if (bits := generator.bit_generator) is None:
            return None
        read, write = (lambda: bits.state), (lambda state: setattr(bits, "state", state))
    elif isinstance(generator, RandomState):
        read, write = (lambda: generator.get_state(legacy=False)), generator.set_state
    else:
        read, write = generator.getstate, generator.setstate
    return _Watched(name, id(generator), read, write, read())


def _watch_torch(torch: Any) -> _Watched:
    def read() -> bytes:
        return torch.get_rng_state().numpy().tobytes()

    def write(state: bytes) -> None:
        torch.set_rng_state(torch.tensor(list(state), dtype=torch.uint8))

    return _Watched("torch's global generator", 0, read, write, read())
