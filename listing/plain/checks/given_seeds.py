"""Checking that `seeds=` tells par nothing: among a few seeds, a start's look would give away the rest."""

from typing import Any

from pargym.listing.plain.chance.core import Sampler
from pargym.listing.plain.chance.generators import Random
from pargym.listing.plain.signals import refuse
from pargym.listing.plain.stepper import Stepper

_RESETS = 500
_LEAST_TAPES, _MOST_TAPES = 2, 30

HIDES = (
    "it hides part of its state, so with seeds= par would know which starts there can be; leave seeds= out, "
    "or show the whole state in the observation"
)


def require_shown_starts(stepper: Stepper, *, briefly: bool = False) -> None:
    """Make each draw of some resets differently. That must not change the state unless the player sees it.

    `briefly` only makes one reset, which shows the seeds in the code that are constants.
    """
    rng, last = Random(0), stepper.chance.replays + _RESETS
    has_state = stepper.settings.state is not None

    def start(tape: list[float]) -> tuple[Any, Any, Sampler]:
        stepper.chance.sampler = sampler = Sampler(Random(tapes), tape, is_concrete=True)
        [(((label, key), _, _), _)] = stepper.starts(stepper.memory.first_episode, lambda *shown: shown, None)
        return label, key[0] if has_state else key, sampler

    for tapes in range(_MOST_TAPES):
        label, key, first = start([rng.random()])
        if briefly:
            break
        for place, others in enumerate(first.others):
            for other in others:
                other_label, other_key, _ = start([*first.tape[:place], other, *first.tape[place + 1 :]])
                if other_label == label and other_key != key:
                    refuse(HIDES)
        if stepper.chance.replays > last and tapes + 1 >= _LEAST_TAPES:
            break
    stepper.chance.sampler = None
