"""Many envs of one game, under all three interfaces."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.envs import engine
from pargym.envs.base_batch import BaseBatch, Options, Seeds, checked_number
from pargym.envs.encoding import PICTURES, offsets_of
from pargym.envs.engine import LOOK, NEVER, Outputs
from pargym.envs.game import Game, Position, Snapshot
from pargym.envs.starts import StartPool
from pargym.envs.states import StatePacker, States
from pargym.errors import UsageError, integer
from pargym.jobs.threads import share, usable_cores
from pargym.types import Array

MAX_THREADS = 256

# A thread pays for waking it once its share of a step touches about this much memory.
_BYTES_A_THREAD = 2**21


class Batch(BaseBatch):
    """An env's state is its row of `cells`, and its record in `slots`."""

    def __init__(
        self,
        game: Game,
        size: int,
        *,
        autoreset: bool = False,
        max_episode_steps: int | None = None,
        num_threads: int | None = None,
    ) -> None:
        footprint = bytes_for_each_env(game)
        super().__init__(
            size,
            _slot_type(game),
            footprint,
            game.n_actions,
            autoreset=autoreset,
            max_episode_steps=max_episode_steps,
        )
        self.game = game
        if num_threads is None:
            num_threads = max(1, min(usable_cores(), self.size * footprint // _BYTES_A_THREAD))
        self.num_threads = integer("num_threads", num_threads, 1, MAX_THREADS)

        self.cells = np.zeros((self.size, *game.cell_shape), game.cell_type)
        self._offsets = offsets_of(game.levels)
        self._onehot_width = _onehot_width(game)
        self._painter = game.painter(game.observation) if game.observation in PICTURES else None
        self.starts: StartPool | None = None  # in place of the game's own
        self._trial: Batch | None = None  # where a given position is looked at first

    def spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        return self.game.observation_space(), spaces.Discrete(self.game.n_actions)

    def reset_to(self, seeds: Seeds, positions: Sequence[Position]) -> Outputs:
        """Begin an episode in every env, each from its own valid position."""
        return self._begin(np.ones(self.size, np.bool_), seeds, list(enumerate(positions)))

    def run(self, commands: Array, outputs: Outputs | None = None) -> Outputs:
        if self.starts is not None:
            commands = self.starts.place(self.cells, self.slots, commands, self.autoreset)
        outputs = outputs or self.new_outputs(self.size)
        work = partial(self.bound_engine(), commands, *outputs)
        if self.num_threads == 1:
            self.ended = work(0, self.size)
        else:
            self.ended = sum(share(work, self.size, self.num_threads))
        return outputs

    def bound_engine(self, slots: slice = slice(None)) -> "partial[int]":
        game = self.game
        return partial(
            game.engine.advance,
            game.config,
            self.cells[slots],
            self.slots[slots],
            self._offsets,
            game.max_steps or NEVER,
            self.max_episode_steps or NEVER,
            self.autoreset,
        )

    def new_outputs(self, count: int) -> Outputs:
        return Outputs(
            np.empty((count, len(self._offsets)), np.int64),
            np.empty((count, self._onehot_width), np.float32),
            np.empty((count, self.game.n_actions), np.int8),
            np.empty(count, np.float64),
            np.empty((4, count), np.bool_),
            np.empty((len(self.game.info_names), count), np.int64),
        )

    def observations(self, outputs: Outputs, rows: Array | slice = slice(None)) -> Array:
        """These rows of the observations, in the game's form. Pictures are drawn now."""
        if self._painter is None:
            return outputs.observations[rows]
        return self._painter.draw(outputs.compact[rows], self.num_threads)

    each_observation = observations

    def infos(self, outputs: Outputs) -> dict[str, Array]:
        infos = {
            "action_mask": outputs.masks,
            "illegal": outputs.flags[engine.ILLEGAL],
            "is_success": outputs.flags[engine.SUCCESS],
        }
        for row, name in enumerate(self.game.info_names):
            infos[name] = outputs.info_values[row]
        return infos

    def masks(self) -> Array:
        self.require_started()
        unmasked = self.slots["terminated"] | self.game.hides(self.slots["steps"])
        legal = np.where(unmasked, -1, self.slots["legal"])
        return legal[:, None] & (1 << np.arange(self.game.n_actions)) != 0

    def snapshot(self, index: int) -> Snapshot:
        outputs, slot = self.look(index), self.slots[index]
        return Snapshot(
            game=self.game,
            cells=self.cells[index].copy(),
            scalars={name: int(slot[name]) for name in self.game.scalar_names},
            compact=outputs.compact[0],
            info=self.info(outputs, 0),
            steps=int(slot["steps"]),
            terminated=bool(slot["terminated"]),
            truncated=bool(slot["truncated"]),
        )

    def restore(self, index: int, position: Position, steps: int, stream: int) -> Outputs:
        """Put one env in the middle of an episode, and report on it alone."""
        self.place(index, position, steps)
        self.slots["stream"][index] = stream
        self._mark_started(index)
        outputs = self.look(index)
        self.ended = int(np.count_nonzero(self.slots["terminated"] | self.slots["truncated"]))
        return outputs

    @cached_property
    def packer(self) -> StatePacker:
        return StatePacker(self.game, self.cells, self.slots)

    def get_states(self, returns: Array | None = None) -> States:
        """`returns` is what each episode has earned so far, where the caller counts that."""
        self.require_started()
        return self.packer.pack(self.cells, self.slots, returns, with_streams=True)

    def set_states(self, states: Any, seeds: Seeds, *, same_step: bool) -> tuple[Outputs, Array]:
        """Put a state in every env. Returns a report on all, and what their episodes have earned.

        A caller that resets in the `same_step` has no step in which to leave an ended state, and refuses one.
        """
        words = self.packer.checked(states)
        if len(words) != self.size:
            raise UsageError(f"give one state for each of the {self.size} envs, got {len(words)}")
        seeded, new_streams = (False, 0) if seeds is None else self._streams(seeds)
        before = (self.cells.copy(), self.slots.copy(), self.ended) if same_step else None
        returns = self.packer.unpack(words, self.cells, self.slots)
        if seeds is not None:
            np.copyto(self.slots["stream"], new_streams, where=seeded)
        outputs = self.run(np.full(self.size, LOOK, np.int64))
        if before and self.ended:
            over = (self.slots["terminated"] | self.slots["truncated"]).argmax()
            self.cells[:], self.slots[:], self.ended = before
            raise UsageError(
                f"the episode is over in state {over}, and this batch never holds an ended one; "
                "leave it out, or use gym.make_vec with its default autoreset_mode"
            )
        self._mark_started(slice(None))
        return outputs, returns

    def set_starts(self, starts: StartPool | None) -> None:
        self.starts = starts

    def forbid_all(self, where: int | Array) -> None:
        """Make the next action of these envs illegal, whichever it is."""
        self.slots["legal"][where] = 0

    def _given_position(self, options: Options) -> Position | None:
        super()._given_position(options)
        if not options or self.game.position_key not in options:
            return None
        return self.game.parse_position(options[self.game.position_key])

    def place(self, where: int | Array, position: Position, steps: int = 0) -> None:
        self.cells[where] = position.cells
        self.slots["steps"][where] = steps
        for name, value in position.scalars.items():
            self.slots[name][where] = value

    def _begin(self, chosen: Array, seeds: Seeds, given: Sequence[tuple[Any, Position | None]]) -> Outputs:
        for _, position in given:
            if position is not None:
                self._require_unfinished(position)
        return super()._begin(chosen, seeds, given)

    def _place_given(self, given: Sequence[tuple[Any, Position | None]], commands: Array) -> None:
        for where, position in given:
            if position is not None:
                self.place(where, position)
                commands[where] = LOOK

    def _require_unfinished(self, position: Position) -> None:
        if self._trial is None:
            self._trial = Batch(self.game.replace(observation="compact"), 1, num_threads=1)
        if self._trial.restore(0, position, 0, 0).flags[engine.TERMINATED, 0]:
            raise UsageError("the game is already over in the given position; give another")


def checked_action(action: Any, game: Game) -> int:
    return checked_number(action, game.n_actions)


def bytes_for_each_env(game: Game) -> int:
    """The memory that one env's state and one step's observations take."""
    state = math.prod(game.cell_shape) * np.dtype(game.cell_type).itemsize + _slot_type(game).itemsize
    picture = game.painter(game.observation).nbytes if game.observation in PICTURES else 0
    return state + 8 * len(game.levels) + 4 * _onehot_width(game) + picture


def _slot_type(game: Game) -> np.dtype[Any]:
    # The game's fields go first: numba warns when one record type is the beginning of another.
    return np.dtype([(name, "i8") for name in game.scalar_names] + engine.SLOT_FIELDS, align=True)


def _onehot_width(game: Game) -> int:
    return int(game.levels.sum()) if game.observation == "onehot" else 0
