"""Every position that play can reach, found by trying each move with the game's own engine."""

import math
from collections.abc import Iterator

import numpy as np
from gymnasium import spaces

from pargym.envs.batch import Batch
from pargym.envs.engine import RESET, SUCCESS, TERMINATED, TRUNCATED
from pargym.envs.game import Game
from pargym.errors import UsageError
from pargym.listing.games.outcomes import list_outcomes
from pargym.listing.games.positions import (
    placed,
    position_type,
    positions_of,
    require_position_decides_play,
)
from pargym.progress import progress
from pargym.tabular.actions import Actions
from pargym.tabular.graph import MAX_STATES
from pargym.tabular.mdp import MAX_POSITIONS, Mdp, from_rows, normalized, too_many_positions
from pargym.tabular.model import Model, Origin
from pargym.tabular.numbering import Numbering
from pargym.tabular.observations import CompactObservations
from pargym.types import Array

MAX_OUTCOMES = 250_000_000  # of all moves together

_MOVES_AT_ONCE = 2**15
_TRIAL_RESETS = 256


def list_game(game: Game, max_outcomes: int = MAX_OUTCOMES) -> Model:
    """The search is breadth first."""
    if max(game.estimated_positions(), game.estimated_starts() // 2) > MAX_POSITIONS:
        raise too_many_positions(game.id)
    game, width = game.replace(observation="compact"), game.n_actions
    positions = Numbering(position_type(game))
    observations = Numbering(np.dtype((np.min_scalar_type(game.levels.max() - 1), len(game.levels))))
    starts = _starts(game, positions)

    statuses, moves, done, listed = [], [], 0, 0
    with progress("Listing positions", game.estimated_positions() or None, logged=True) as bar:
        while done < len(positions):
            batch, outputs = placed(game, positions.rows[done : done + _MOVES_AT_ONCE // width])
            shown, done = observations.add(outputs.compact), done + batch.size
            if len(observations) < done and len(positions) > MAX_STATES:
                raise UsageError(
                    f"in {game.id} positions with different cells or scalars look the same, so tabulate "
                    f"holds only {MAX_STATES:,}; a scalar that only counts goes in counter_names"
                )
            ended = outputs.flags[TERMINATED] | outputs.flags[TRUNCATED]
            statuses.append((shown, ended, outputs.flags[SUCCESS].copy(), outputs.masks.astype(np.bool_)))
            for count, piece in _moves_from(batch, np.flatnonzero(~ended), positions):
                moves.append(piece)
                if len(positions) > MAX_POSITIONS:
                    raise too_many_positions(game.id)
                if (listed := listed + count) > max_outcomes:
                    raise UsageError(
                        f"the moves of this {game.id} have more than {max_outcomes:,} outcomes in all; "
                        "choose a smaller size"
                    )
                bar.update(done, f"{len(positions):,} found")
    shown, terminal, success, legal = map(np.concatenate, zip(*statuses, strict=True))
    require_position_decides_play(game, positions.rows[~terminal][:: math.ceil(listed / _MOVES_AT_ONCE)])

    columns = list(zip(*moves, strict=True))
    del moves  # so that each column's pieces are freed once it is joined
    rewards, counts = np.zeros(legal.shape), np.zeros(legal.shape, np.int32)
    rewards[~terminal] = np.concatenate(columns.pop(0)).reshape(-1, width)
    counts[~terminal] = np.concatenate(columns.pop(0)).reshape(-1, width)
    following = np.concatenate(columns.pop(0))
    probabilities = np.concatenate(columns.pop(0))
    matrix = from_rows(counts.ravel(), following, probabilities, len(terminal))
    starts = np.pad(starts, (0, len(terminal) - len(starts)))
    mdp = Mdp(starts, terminal, success, legal, rewards, matrix, game.max_stalls)
    actions, space = Actions(spaces.Discrete(width), tuple(game.action_names)), game.observation_space()
    return Model(
        Origin(game.id), mdp, None, shown, CompactObservations(observations), space, actions, game.max_steps
    )


def _starts(game: Game, positions: Numbering) -> Array:
    """Number the starts, and give their probabilities."""
    batch = Batch(game, _TRIAL_RESETS, num_threads=1)
    if (starts := game.starts()) is None:
        [outcomes] = list_outcomes(game, batch.cells[:1], batch.slots[:1], np.array([RESET]))
        found, chances = outcomes.positions, outcomes.probabilities
    else:
        chances = normalized(f"the probabilities of {game.id}'s starts", np.asarray(starts.probabilities))
        found, chances = positions_of(game, np.asarray(starts.cells)[chances > 0]), chances[chances > 0]
    rows = positions.add(found)
    batch.reset(0)
    if batch.ended:
        raise UsageError(f"cannot tabulate {game.id}: reset gave a position in which the game is over")
    if (positions.find(positions_of(game, batch.cells, batch.slots)) < 0).any():
        raise UsageError(
            f"cannot tabulate {game.id}: reset gave a start that was not listed; it must take all chance "
            "from random_below, and agree with starts() if the game has that"
        )
    return np.bincount(rows, chances)


def _moves_from(batch: Batch, envs: Array, positions: Numbering) -> Iterator[tuple[int, tuple[Array, ...]]]:
    """Try each action in these envs, and number the positions that follow.

    Each piece comes with its count of outcomes. It has each move's expected reward and count of different
    positions, and then those positions with their probabilities.
    """
    game, origins = batch.game, envs.repeat(batch.game.n_actions)
    if len(envs):
        actions = np.tile(np.arange(game.n_actions), len(envs))
        for found in list_outcomes(
            game, batch.cells.take(origins, axis=0), batch.slots.take(origins), actions
        ):
            if not np.isfinite(found.rewards).all():
                raise UsageError(f"cannot tabulate {game.id}: step returned a reward that is not finite")
            if not game.chance_in_play:  # one outcome a move, so there is nothing to sort or merge
                counts = np.ones(len(actions), np.int32)
                yield (
                    len(actions),
                    (found.rewards, counts, positions.add(found.positions), found.probabilities),
                )
                continue
            order = found.moves.argsort(kind="stable")
            following = positions.add(found.positions.take(order))
            matrix = from_rows(
                np.bincount(found.moves), following, found.probabilities[order], len(positions)
            )
            matrix.sum_duplicates()
            rewards = np.bincount(found.moves, found.probabilities * found.rewards)
            yield len(order), (rewards, np.diff(matrix.indptr), matrix.indices.copy(), matrix.data.copy())
