"""The whole way from an env to its rows: list the states, check them, and keep what a player can know."""

import contextlib
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pargym.errors import UsageError
from pargym.progress import progress
from pargym.randomness.global_rng import preserved_global_rng
from pargym.solvers.tabular.mdp import Mdp, from_rows
from pargym.solvers.tabular.observations import Observations
from pargym.solvers.tabular.stepping.checks import check_keys, check_play
from pargym.solvers.tabular.stepping.graph import Graph, beliefs, merged
from pargym.solvers.tabular.stepping.search import Disagreement, StateSearch
from pargym.solvers.tabular.stepping.snapshots import Attribute, ConstantChanged
from pargym.solvers.tabular.stepping.stepper import StateFunction, Stepper
from pargym.types import Array


class Rows(NamedTuple):
    """`shown` is each row's number in `observations`."""

    mdp: Mdp
    observations: Observations
    shown: Array
    hidden: bool


def find_rows(make: Callable[[], Any], state: StateFunction | None, seeds: list[int] | None) -> Rows:
    """A refusal's message calls the env "it"."""
    varying: set[Attribute] = set()
    while True:
        with preserved_global_rng(), contextlib.closing(make()) as env, contextlib.closing(make()) as other:
            stepper = Stepper(env, state, varying)
            try:
                states, limit = _checked_states(stepper, other, seeds, has_state=state is not None)
                break
            except ConstantChanged as changed:
                varying.update(changed.args)
    states = merged(states)
    if seeds and states.has_doubt():
        raise UsageError(
            "it hides part of its state, so with seeds= par would know which starts there can be; leave "
            "seeds= out, or show the whole state in the observation"
        )
    if not all(chance for _, chance, _ in states.starts):  # those were listed only for that check
        states.starts = tuple(start for start in states.starts if start[1])
        states = merged(states)
    rows, hidden = beliefs(states, limit)
    shown = np.array([sight.observation for sight in rows.sights])
    return Rows(as_arrays(rows, stepper.width, limit), stepper.observations, shown, hidden)


def _checked_states(
    stepper: Stepper, other: Any, seeds: list[int] | None, *, has_state: bool
) -> tuple[Graph, int | None]:
    snapshots = stepper.snapshots
    try:
        with progress("Listing states", None) as bar:
            search = StateSearch(stepper, seeds, bar)
        with progress("Checking the states", None):
            if not stepper.sees_all:
                check_keys(stepper, search)
            snapshots.require_steady()
            check_play(other, stepper, search, seeds)
    except ConstantChanged:
        raise
    except Exception as error:
        snapshots.require_steady()  # what it finds is the likelier cause
        if isinstance(error, UsageError):
            raise
        if not isinstance(error, Disagreement):
            where = traceback.extract_tb(error.__traceback__)[-1]
            raise UsageError(
                f"playing it raised {type(error).__name__} at {where.filename}, line {where.lineno}: "
                f'{error}; if the action was not legal, mark those that are in info["action_mask"]'
            ) from error
        causes = ["a state= that leaves out something that matters, which you should add"] * has_state
        causes += [f"state kept in a {name}, which cannot be copied" for name in sorted(snapshots.opaque)]
        causes += ["a wrapper that reads truncated, so let the env count its own steps"] * bool(
            stepper.inner_limit
        )
        causes += [
            "a global generator, another generator or a clock, so draw from self.np_random in reset and step",
            "state that outlives reset, is drawn in __init__, or is kept outside the env or in a view",
        ]
        raise UsageError(
            f"its table disagrees with ordinary play: {error}. The likely cause is {'; or '.join(causes)}"
        ) from None
    return search.states(), search.limit


def as_arrays(graph: Graph, width: int, limit: int | None) -> Mdp:
    size, everything = len(graph.sights), bytes([1] * width)
    moves = [move for own in graph.moves for move in own or [()] * width]
    counts = np.array([len(move or ()) for move in moves])
    following, chances, paid = np.array([each for move in moves for each in move or ()]).T
    rewards = np.bincount(np.arange(len(moves)).repeat(counts), chances * paid, len(moves))
    rewards[[move is None for move in moves]] = np.nan
    matrix = from_rows(counts, following, chances.copy(), size)
    matrix.sum_duplicates()
    rows, weights, _ = zip(*graph.starts, strict=True)
    terminal = np.array([sight.final for sight in graph.sights])
    legal = np.frombuffer(bytearray().join(sight.mask or everything for sight in graph.sights), np.bool_)
    starts = np.bincount(rows, weights, size)
    return Mdp(
        starts, terminal, None, legal.reshape(size, width), rewards.reshape(size, width), matrix, limit
    )
