"""The methods that planners and curricula use, once for all the interfaces."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pargym.envs import saved_state
from pargym.envs.batch import Batch
from pargym.envs.engine import LOOK
from pargym.envs.game import Game, Position
from pargym.envs.starts import StartPool
from pargym.envs.states import States
from pargym.errors import UsageError, invalid
from pargym.types import Array


class WithStarts:
    """An env, or a batch of envs, whose starting positions can be chosen."""

    _batch: Batch

    def set_starts(self, starts: States | Sequence[Any] | None, *, weights: Any = None) -> None:
        """Draw the position of every later reset, automatic ones too, from `starts`.

        Running episodes go on. Each new one begins at step 0. The draw uses the env's own random stream, so a
        seed still decides everything. A position given to `reset` is used as before, for that one episode.

        Args:
            starts: `States`, or a list of positions, each a dict as `reset(options=...)` takes or as
                `get_state` gives. They are copied. None restores the game's own starts.
            weights: A number for each start, in proportion to its chance. By default all are equally likely.

        Raises:
            UsageError: A start is not a position of this env's game and options, or the game is over there,
                or the weights do not fit. The starts then stay as they were.
        """
        if starts is None and weights is not None:
            raise UsageError("weights need starts; give both, or neither for the game's own starts")
        self._batch.set_starts(None if starts is None else _start_pool(self._batch, starts, weights))


class WithStates(WithStarts):
    """A batch of envs whose states can be copied out and put back."""

    def get_states(self) -> States:
        """Copy every env's state: its position, its step count and its random stream.

        Returns:
            One state for each env.

        Raises:
            gymnasium.error.ResetNeeded: The envs have not begun.
        """
        return self._batch.get_states()

    def states_of(self, observations: Any) -> States:
        """Make states at step 0 from observations, in a game whose observation shows the whole position.

        They have no random streams of their own, and take those of the envs that they are set in.

        Args:
            observations: One observation or any number of them, in any of the game's forms.

        Returns:
            One state for each observation.

        Raises:
            UsageError: The game hides part of its position, or an observation shows no valid position.
        """
        game = self._batch.game
        if not game.engine.observes_cells:
            raise UsageError(f"an observation of {game.id} is not its whole position; use get_states()")
        compact = game.compact(observations)
        if not len(compact):
            raise invalid("observations", observations, "at least one observation")
        scalars = dict.fromkeys(game.scalar_names, 0)
        for row, cells in enumerate(compact):
            if game.position_of(cells, scalars) is None:
                raise UsageError(f"observation {row} is not a position of {game.id}: {cells.tolist()}")
        holder = _holder(game, len(compact))
        holder.cells[:] = compact
        _look(holder)
        return self._batch.packer.pack(holder.cells, holder.slots, None, with_streams=False)


def _holder(game: Game, count: int) -> Batch:
    return Batch(game.replace(observation="compact"), count, num_threads=1)


def _look(holder: Batch) -> Array:
    """Bring the slots' flags up to date, and say where the episode is over."""
    holder.run(np.full(holder.size, LOOK, np.int64))
    return holder.slots["terminated"] | holder.slots["truncated"]


def _start_pool(batch: Batch, starts: Any, weights: Any) -> StartPool:
    game = batch.game
    if isinstance(starts, str) or not isinstance(starts, States | Sequence) or not len(starts):
        allowed = "one or more states, or a list of positions (states_of() makes states of observations)"
        raise invalid("starts", starts, allowed)
    if isinstance(starts[0], States):
        words = batch.packer.checked(starts)
        holder = _holder(game, len(words))
        batch.packer.unpack(words, holder.cells, holder.slots)
    else:
        holder = _holder(game, len(starts))
        for row, given in enumerate(starts):
            try:
                holder.place(row, _position(game, given))
            except UsageError as error:
                raise UsageError(f"start {row}: {error}") from None
    for name in ("steps", *game.counter_names):
        holder.slots[name] = 0
    if (over := _look(holder)).any():
        raise UsageError(f"the game is already over at start {over.argmax()}; leave final positions out")
    return StartPool(holder.cells, holder.slots, weights)


def _position(game: Game, given: Any) -> Position:
    if isinstance(given, Mapping) and "format" in given:
        return saved_state.read(game, given)[0]
    if not isinstance(given, Mapping) or game.position_key not in given:
        raise invalid("a position", given, f"a dict with the key {game.position_key!r}")
    return game.parse_position(given[game.position_key])
