"""Every outcome of a game's step or reset, from its compiled rules.

A move is replayed under a script of draws. If it draws again after the script's end, it is replayed under
each script that is one draw longer. So the scripts form a tree, whose leaves are the outcomes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pargym.envs.batch import Batch
from pargym.envs.engine import RESET, Outputs
from pargym.envs.game import Game
from pargym.envs.slide2048.game import FAST_ENGINE, PLAIN_ENGINE
from pargym.envs.slide2048.outcomes import move_outcomes
from pargym.errors import UsageError
from pargym.listing.games.positions import positions_of
from pargym.randomness.streams import SCRIPT_FIELDS
from pargym.types import Array

MAX_REPLAYS = 1_000_000  # of one step or reset

_NEGLIGIBLE = 1e-9  # a loop that draws again is followed until less than this probability is left
_LONGEST_SPAN = 2**62  # a script must fit in an int64. All those that do not are negligible together.
_PIECES = 8


class Outcomes(NamedTuple):
    """An entry for each outcome of some moves. Several may be alike."""

    moves: Array
    probabilities: Array
    rewards: Array
    positions: Array


def list_outcomes(game: Game, cells: Array, slots: Array, commands: Array) -> Iterator[Outcomes]:
    """The outcomes of one command in each slot, in pieces of whole moves, each numbered from 0.

    It may change `cells` and `slots`.
    """
    if game.engine in (FAST_ENGINE, PLAIN_ENGINE) and commands[0] != RESET:  # 2048 draws in its own way
        moves, probabilities, rewards, boards = move_outcomes(game.config, cells, commands)
        yield Outcomes(moves, probabilities, rewards, positions_of(game, boards))
    elif not game.chance_in_play and commands[0] != RESET:
        yield _certain_outcomes(game, cells, slots, commands)
    elif (outcomes := _scripted_outcomes(game, cells, slots, commands)) is not None:
        yield outcomes
    elif len(commands) == 1:
        raise _too_many_replays(game, "reset" if commands[0] == RESET else "step")
    else:
        for piece in np.array_split(np.arange(len(commands)), min(_PIECES, len(commands))):
            yield from list_outcomes(game, cells[piece], slots[piece], commands[piece])


def _certain_outcomes(game: Game, cells: Array, slots: Array, commands: Array) -> Outcomes:
    streams = slots["stream"].copy()
    rewards = _run(game, cells, slots, commands).rewards
    if (slots["stream"] != streams).any():
        raise UsageError(f"cannot tabulate {game.id}: chance_in_play is False, yet a move draws")
    count = len(commands)
    return Outcomes(np.arange(count), np.ones(count), rewards, positions_of(game, cells, slots))


def _scripted_outcomes(game: Game, cells: Array, slots: Array, commands: Array) -> Outcomes | None:
    """None if the moves take more than MAX_REPLAYS together. A script's probability is 1 / its span."""
    count, names = len(commands), slots.dtype.names or ()
    scripted = np.zeros(count, np.dtype(SCRIPT_FIELDS + [(n, slots.dtype[n]) for n in names], align=True))
    scripted[list(names)] = slots
    moves, scripts, spans = np.arange(count), np.zeros(count, np.int64), np.ones(count, np.int64)
    leaves, replays = [], count
    while len(moves):
        after, after_slots = cells.take(moves, axis=0), scripted.take(moves)
        after_slots["script"], after_slots["script_span"] = scripts, spans
        rewards = _run(game, after, after_slots, commands[moves]).rewards
        draws = after_slots["next_draw"]
        done = np.flatnonzero(draws == 0)
        if (after_slots["stream"][done] != slots["stream"][moves[done]]).any():
            raise UsageError(f"cannot tabulate {game.id}: its rules draw, but not with random_below")
        positions = positions_of(game, after, after_slots).take(done)
        leaves.append((moves[done], 1 / spans[done], rewards[done], positions))

        left = np.bincount(moves, (draws > 0) / spans, count)
        draws = np.where(left[moves] < _NEGLIGIBLE, 0, draws)
        if (replays := replays + int(draws.sum())) > MAX_REPLAYS:
            return None
        draws[draws > _LONGEST_SPAN // spans] = 0
        parents = np.arange(len(moves)).repeat(draws)
        digits = np.arange(len(parents)) - (draws.cumsum() - draws)[parents]
        moves, scripts = moves[parents], scripts[parents] + digits * spans[parents]
        spans = (spans * draws)[parents]
    moves, probabilities, rewards, positions = map(np.concatenate, zip(*leaves, strict=True))
    return Outcomes(moves, probabilities / np.bincount(moves, probabilities)[moves], rewards, positions)


def _run(game: Game, cells: Array, slots: Array, commands: Array) -> Outputs:
    """Changes `cells` and `slots` in place."""
    batch = Batch(game, len(commands), num_threads=1)
    batch.cells, batch.slots = cells, slots
    return batch.run(commands)


def _too_many_replays(game: Game, role: str) -> UsageError:
    code = game.engine.rules[role].py_func.__code__
    other_way = "give the game a method starts(), or " if role == "reset" else ""
    return UsageError(
        f"cannot tabulate {game.id}: the draws of one {role}, at {code.co_filename}, line "
        f"{code.co_firstlineno}, take more than {MAX_REPLAYS:,} replays to list; {other_way}"
        "draw from fewer numbers, and once among the allowed choices rather than again until one is allowed"
    )
