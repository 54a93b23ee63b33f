"""Many envs of one game: validation, seeds and resets, under all three interfaces."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from pargym.envs import engine
from pargym.envs.encoding import PICTURES, offsets_of
from pargym.envs.engine import LOOK, NEVER, RESET, SKIP, Outputs
from pargym.envs.game import Game, Position, Snapshot
from pargym.envs.starts import StartPool
from pargym.envs.states import StatePacker, States
from pargym.errors import UsageError, integer, invalid, is_integer
from pargym.jobs.threads import share, usable_cores
from pargym.randomness import streams
from pargym.types import Array

MAX_BYTES = 8 * 2**30
MAX_THREADS = 256

# A thread pays for waking it once its share of a step touches about this much memory.
_BYTES_A_THREAD = 2**21

Seeds = int | Sequence[int | None] | Array | None
Options = Mapping[str, Any] | None


class Batch:
    """The state of `size` envs. Every call checks all its input before it changes any of that."""

    def __init__(
        self,
        game: Game,
        size: int,
        *,
        autoreset: bool = False,
        max_episode_steps: int | None = None,
        num_threads: int | None = None,
    ) -> None:
        self.game = game
        self.size = integer("num_envs", size, 1)
        self.autoreset = autoreset
        self.max_episode_steps: int | None = None
        if max_episode_steps is not None and max_episode_steps != -1:
            self.max_episode_steps = integer("max_episode_steps", max_episode_steps, 1, NEVER)

        footprint = bytes_for_each_env(game)
        if self.size * footprint > MAX_BYTES:
            raise invalid("num_envs", size, f"at most {MAX_BYTES // footprint:,} with these options (8 GiB)")
        if num_threads is None:
            num_threads = max(1, min(usable_cores(), self.size * footprint // _BYTES_A_THREAD))
        self.num_threads = integer("num_threads", num_threads, 1, MAX_THREADS)

        self.cells = np.zeros((self.size, *game.cell_shape), game.cell_type)
        self.slots = np.zeros(self.size, _slot_type(game))
        self.slots["stream"] = streams.entropy(self.size)
        self._offsets = offsets_of(game.levels)
        self._onehot_width = _onehot_width(game)
        self._painter = game.painter(game.observation) if game.observation in PICTURES else None
        self.starts: StartPool | None = None  # in place of the game's own
        self._trial: Batch | None = None  # where a given position is looked at first
        self._unstarted = np.ones(self.size, np.bool_)
        self.started = False
        self.ended = 0  # how many envs stand at the end of an episode

    def reset(self, seeds: Seeds = None, options: Options = None, chosen: Array | None = None) -> Outputs:
        """Begin an episode in the `chosen` envs, or in all, and report on all."""
        if chosen is None:
            chosen = np.ones(self.size, np.bool_)
        elif (self._unstarted & ~chosen).any():
            raise ResetNeeded("reset all the envs once before you reset some of them")
        return self._begin(chosen, seeds, [(chosen, self._given_position(options))])

    def reset_each(self, seeds: Seeds, options: Sequence[Options]) -> Outputs:
        """Begin an episode in every env, each with options of its own."""
        positions = list(enumerate(map(self._given_position, options)))
        return self._begin(np.ones(self.size, np.bool_), seeds, positions)

    def reset_to(self, seeds: Seeds, positions: Sequence[Position]) -> Outputs:
        """Begin an episode in every env, each from its own valid position."""
        return self._begin(np.ones(self.size, np.bool_), seeds, list(enumerate(positions)))

    def step(self, actions: Any) -> Outputs:
        commands = self._checked_actions(actions)
        self.require_running()
        return self.run(commands)

    def restart_ended(self, outputs: Outputs) -> Outputs:
        """Reset the envs whose episodes ended in `outputs`, whose observations are overwritten.

        The rewards, flags, masks and info_values of `outputs` stay those of the step.
        """
        ended = outputs.flags[engine.TERMINATED] | outputs.flags[engine.TRUNCATED]
        after = Outputs(outputs.compact, outputs.onehot, *(array.copy() for array in outputs[2:]))
        return self.run(np.where(ended, RESET, SKIP), after)

    def run(self, commands: Array, outputs: Outputs | None = None) -> Outputs:
        """Carry out a valid command in every slot."""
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
        """The compiled loop on these slots. It still takes commands, outputs, a start and a stop."""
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

    def infos(self, outputs: Outputs) -> dict[str, Array]:
        """The `info` entries, each with a row for every env."""
        infos = {
            "action_mask": outputs.masks,
            "illegal": outputs.flags[engine.ILLEGAL],
            "is_success": outputs.flags[engine.SUCCESS],
        }
        for row, name in enumerate(self.game.info_names):
            infos[name] = outputs.info_values[row]
        return infos

    def info(self, outputs: Outputs, index: int) -> dict[str, Any]:
        """One env's `info`, in plain Python values beside the mask."""
        return {k: v[index].copy() if v.ndim > 1 else v.item(index) for k, v in self.infos(outputs).items()}

    def masks(self) -> Array:
        self.require_started()
        unmasked = self.slots["terminated"] | self.game.hides(self.slots["steps"])
        legal = np.where(unmasked, -1, self.slots["legal"])
        return legal[:, None] & (1 << np.arange(self.game.n_actions)) != 0

    def look(self, index: int) -> Outputs:
        """Report on one env alone."""
        if self._unstarted[index]:
            raise ResetNeeded("call reset() first")
        outputs = self.new_outputs(1)
        self.bound_engine(slice(index, index + 1))(np.array([LOOK], np.int64), *outputs, 0, 1)
        return outputs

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

    def reseed(self, seeds: Seeds, chosen: Array | bool = True) -> None:
        """Restart the streams of the `chosen` envs that have a seed."""
        if seeds is not None:
            seeded, words = self._streams(seeds)
            np.copyto(self.slots["stream"], words, where=seeded & chosen)

    def forbid_all(self, where: int | Array) -> None:
        """Make the next action of these envs illegal, whichever it is."""
        self.slots["legal"][where] = 0

    def require_started(self) -> None:
        if not self.started:
            raise ResetNeeded("call reset() first")

    def require_running(self) -> None:
        self.require_started()
        if self.ended and not self.autoreset:
            raise ResetNeeded("an episode has ended; call reset() before the next step()")

    def _given_position(self, options: Options) -> Position | None:
        if options is not None and not isinstance(options, Mapping):
            raise invalid("options", options, "a dict")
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
        self.reseed(seeds, chosen)
        commands = np.where(chosen, RESET, LOOK)
        for where, position in given:
            if position is not None:
                self.place(where, position)
                commands[where] = LOOK
        self._mark_started(chosen)
        return self.run(commands)

    def _require_unfinished(self, position: Position) -> None:
        if self._trial is None:
            self._trial = Batch(self.game.replace(observation="compact"), 1, num_threads=1)
        if self._trial.restore(0, position, 0, 0).flags[engine.TERMINATED, 0]:
            raise UsageError("the game is already over in the given position; give another")

    def _mark_started(self, where: int | slice | Array) -> None:
        self._unstarted[where] = False
        self.started = self.started or not self._unstarted.any()

    def _streams(self, seeds: Any) -> tuple[Any, Array]:
        """Which slots get a new stream, and those streams."""
        if isinstance(seeds, str) or not isinstance(seeds, Sequence | np.ndarray):
            return True, streams.hashed(streams.consecutive_seeds(seeds, self.size))
        if np.shape(seeds) != (self.size,):
            raise invalid("seed", seeds, f"an integer, or a list with one for each of the {self.size} envs")
        if isinstance(seeds, np.ndarray) and seeds.dtype.kind in "iu" and seeds.min() >= 0:
            return True, streams.hashed(seeds)
        words = np.array([0 if seed is None else streams.check_seed(seed) for seed in seeds], np.uint64)
        return np.array([seed is not None for seed in seeds]), streams.hashed(words)

    def _checked_actions(self, actions: Any) -> Array:
        if isinstance(actions, list | tuple):  # one by one, since NumPy would turn True into 1
            actions = [checked_action(action, self.game) for action in actions]
        given = np.asarray(actions)
        if given.dtype.kind not in "iu" or given.shape != (self.size,):
            raise UsageError(
                f"actions must be {self.size} integers, one for each env, "
                f"got {given.dtype} of shape {given.shape}"
            )
        commands = given.astype(np.int64)
        unsigned = commands.view(np.uint64)  # a negative action becomes a huge one
        if unsigned.max() >= self.game.n_actions:
            checked_action(given.item(int(unsigned.argmax())), self.game)
        return commands


def checked_action(action: Any, game: Game) -> int:
    if getattr(action, "ndim", None) == 0:  # a NumPy number, or a 0-d array or tensor
        action = action.item()
    if not is_integer(action) or not 0 <= action < game.n_actions:
        raise invalid("action", action, f"an integer from 0 to {game.n_actions - 1}")
    return int(action)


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
