"""What a game's batch and a table's have in common: seeds, resets, and the checks of a step."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from pargym.envs.engine import LOOK, NEVER, RESET, SKIP, TERMINATED, TRUNCATED, Outputs
from pargym.errors import UsageError, integer, invalid, is_integer
from pargym.randomness import streams
from pargym.types import Array

MAX_BYTES = 8 * 2**30

Seeds = int | Sequence[int | None] | Array | None
Options = Mapping[str, Any] | None


class BaseBatch(ABC):
    """The state of `size` envs. Every call checks all its input before it changes any of that.

    Each env has a record in `slots`, with its `steps`, its `stream`, `terminated` and `truncated`. It takes
    `footprint` bytes in all. Its actions, as commands, run from 0 to `n_actions - 1`.
    """

    def __init__(
        self,
        size: int,
        slot_type: np.dtype[Any],
        footprint: int,
        n_actions: int,
        *,
        first_action: int = 0,
        autoreset: bool = False,
        max_episode_steps: int | None = None,
    ) -> None:
        self.size = integer("num_envs", size, 1)
        self.autoreset = autoreset
        self.max_episode_steps: int | None = None
        if max_episode_steps is not None and max_episode_steps != -1:
            self.max_episode_steps = integer("max_episode_steps", max_episode_steps, 1, NEVER)
        if self.size * footprint > MAX_BYTES:
            raise invalid("num_envs", size, f"at most {MAX_BYTES // footprint:,} with these options (8 GiB)")

        self.slots = np.zeros(self.size, slot_type)
        self.slots["stream"] = streams.entropy(self.size)
        self._n_actions, self._first_action = n_actions, first_action
        self._unstarted = np.ones(self.size, np.bool_)
        self.started = False
        self.ended = 0  # how many envs stand at the end of an episode

    @abstractmethod
    def spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """New ones, of one env's observations and of its actions."""

    @abstractmethod
    def run(self, commands: Array, outputs: Outputs | None = None) -> Outputs:
        """Carry out a valid command in every slot."""

    @abstractmethod
    def bound_engine(self, slots: slice = slice(None)) -> "partial[int]":
        """The compiled loop on these slots. It still takes commands, outputs, a start and a stop."""

    @abstractmethod
    def new_outputs(self, count: int) -> Outputs: ...

    @abstractmethod
    def observations(self, outputs: Outputs) -> Any:
        """As a vector env gives them."""

    @abstractmethod
    def each_observation(self, outputs: Outputs, rows: Array | slice = slice(None)) -> Any:
        """A sequence of these rows' observations, each as a single env gives it."""

    @abstractmethod
    def infos(self, outputs: Outputs) -> dict[str, Array]:
        """The `info` entries, each with a row for every env."""

    @abstractmethod
    def masks(self) -> Array:
        """Which actions are legal now, as booleans, a row for each env."""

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

    def step(self, actions: Any) -> Outputs:
        commands = self._checked_actions(actions)
        self.require_running()
        return self.run(commands)

    def restart_ended(self, outputs: Outputs) -> Outputs:
        """Reset the envs whose episodes ended in `outputs`, whose observations are overwritten.

        The rewards, flags, masks and info_values of `outputs` stay those of the step.
        """
        ended = outputs.flags[TERMINATED] | outputs.flags[TRUNCATED]
        after = Outputs(outputs.compact, outputs.onehot, *(array.copy() for array in outputs[2:]))
        return self.run(np.where(ended, RESET, SKIP), after)

    def info(self, outputs: Outputs, index: int) -> dict[str, Any]:
        """One env's `info`, in plain Python values beside the mask."""
        return {k: v[index].copy() if v.ndim > 1 else v.item(index) for k, v in self.infos(outputs).items()}

    def look(self, index: int) -> Outputs:
        """Report on one env alone."""
        if self._unstarted[index]:
            raise ResetNeeded("call reset() first")
        outputs = self.new_outputs(1)
        self.bound_engine(slice(index, index + 1))(np.array([LOOK], np.int64), *outputs, 0, 1)
        return outputs

    def reseed(self, seeds: Seeds, chosen: Array | bool = True) -> None:
        """Restart the streams of the `chosen` envs that have a seed."""
        if seeds is not None:
            seeded, words = self._streams(seeds)
            np.copyto(self.slots["stream"], words, where=seeded & chosen)

    def require_started(self) -> None:
        if not self.started:
            raise ResetNeeded("call reset() first")

    def require_running(self) -> None:
        self.require_started()
        if self.ended and not self.autoreset:
            raise ResetNeeded("an episode has ended; call reset() before the next step()")

    def _given_position(self, options: Options) -> Any:
        """The start that `reset`'s options ask for, if any."""
        if options is not None and not isinstance(options, Mapping):
            raise invalid("options", options, "a dict")
        return None

    def _begin(self, chosen: Array, seeds: Seeds, given: Sequence[tuple[Any, Any]]) -> Outputs:
        self.reseed(seeds, chosen)
        commands = np.where(chosen, RESET, LOOK)
        self._place_given(given, commands)
        self._mark_started(chosen)
        return self.run(commands)

    def _place_given(self, given: Sequence[tuple[Any, Any]], commands: Array) -> None:  # noqa: B027
        """Put each position of `_given_position` in its slots, and change their commands to keep it."""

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
        """Their commands."""
        count, first = self._n_actions, self._first_action
        if isinstance(actions, list | tuple):  # one by one, since NumPy would turn True into 1
            actions = [checked_number(action, count, first) for action in actions]
        given = np.asarray(actions)
        if given.dtype.kind not in "iu" or given.shape != (self.size,):
            raise UsageError(
                f"actions must be {self.size} integers, one for each env, "
                f"got {given.dtype} of shape {given.shape}"
            )
        commands = given.astype(np.int64)
        if first:
            commands -= first
        unsigned = commands.view(np.uint64)  # a negative action becomes a huge one
        if unsigned.max() >= count:
            checked_number(given.item(int(unsigned.argmax())), count, first)
        return commands


def checked_number(action: Any, count: int, first: int = 0) -> int:
    """An action of `Discrete(count, start=first)`, as an int."""
    if getattr(action, "ndim", None) == 0:  # a NumPy number, or a 0-d array or tensor
        action = action.item()
    if not is_integer(action) or not first <= action < first + count:
        raise invalid("action", action, f"an integer from {first} to {first + count - 1}")
    return int(action)
