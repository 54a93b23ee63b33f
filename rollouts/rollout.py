"""Episodes side by side, a move at a time: in the compiled batch, or in Gymnasium envs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from pargym.envs.batch import Batch, bytes_for_each_env
from pargym.envs.engine import ILLEGAL, SKIP, SUCCESS, TERMINATED, TRUNCATED, Outputs
from pargym.envs.game import Game, Position
from pargym.errors import UsageError
from pargym.policies.deciders import TextDecider, decider_class
from pargym.policies.player import Player
from pargym.policies.text.conversations import UNREADABLE
from pargym.rollouts.arena import Arena
from pargym.rollouts.gym_envs import GymEpisode, as_rows, batched
from pargym.types import Array

MAX_FOREIGN_STEPS = 1_000_000

_MAX_SIDE_BY_SIDE = 256
_MAX_BYTES_SIDE_BY_SIDE = 2**26


class Moves(NamedTuple):
    """Moves that reached the env, each episode's in order. `observations` are its own, before each move."""

    rows: Array
    steps: Array
    observations: Array
    actions: Array
    rewards: Array
    illegal: Array
    replies: Array | None = None  # a language model's


class Endings(NamedTuple):
    """How each episode ended. `successes` is None where the env does not say."""

    observations: Array
    lengths: Array
    terminated: Array
    truncated: Array
    successes: Array | None
    had_masks: bool
    gave_up: Array | bool = False  # truncated, since a plan ran out


class BaseRollout(ABC):
    """One episode for each seed. `live` indexes those that have not ended. It is a `StepContext`."""

    action_space: spaces.Space[Any]

    def __init__(self, player: Player, seeds: Any) -> None:
        self.player, self.seeds = player, np.asarray(seeds, np.uint64)
        self.live = np.arange(len(self.seeds))
        self.step = 0
        self.decider = decider_class(player)(player, len(self.seeds))

    def decide(self) -> Any:
        """The player's action in each live episode. Call it once at each step."""
        return self.decider.decide(self)

    @abstractmethod
    def move(self, actions: Any) -> Moves:
        """Take a valid action in each live episode."""

    @abstractmethod
    def endings(self) -> Endings: ...

    @abstractmethod
    def own_observations(self, rows: Array) -> Array: ...

    @abstractmethod
    def observations(self, rows: Array) -> Any: ...

    @abstractmethod
    def observation(self, row: int) -> Any: ...

    @abstractmethod
    def masks(self, rows: Array) -> Array | None: ...

    @abstractmethod
    def info(self, row: int) -> dict[str, Any]: ...


class Rollout(BaseRollout):
    """In the compiled batch, from the game's own starts or from `positions`."""

    def __init__(
        self, game: Game, player: Player, seeds: Any, positions: Sequence[Position] | None = None
    ) -> None:
        super().__init__(player, seeds)
        self.game, self.action_space = game, spaces.Discrete(game.n_actions)
        compact = game if game.observation == "compact" else game.replace(observation="compact")
        self.batch = Batch(compact, len(self.seeds), num_threads=1)
        self.outputs = (
            self.batch.reset(self.seeds) if positions is None else self.batch.reset_to(self.seeds, positions)
        )
        # A policy's own wrappers need Gymnasium envs, which play the same episodes in step with the batch.
        self._twin = EnvRollout(Arena.of(game), player, seeds, positions) if player.wrappers else None
        self.conversations = self.decider.conversations if isinstance(self.decider, TextDecider) else None
        self._gave_up = np.zeros(len(self.seeds), np.bool_)

    def apply(self, actions: Array) -> Outputs:
        """Take a valid action in each live episode. The next call overwrites their rows of the result."""
        commands = np.full(len(self.seeds), SKIP, np.int64)
        commands[self.live] = actions
        if self.conversations:
            self._run_as_told(commands, self.conversations.out_of_moves)
        else:
            self.batch.run(commands, self.outputs)
        if self._twin:
            self._twin.move(actions)
        self.step += 1
        if self.batch.ended:
            self.live = np.flatnonzero(~(self.outputs.flags[TERMINATED] | self.outputs.flags[TRUNCATED]))
        return self.outputs

    def move(self, actions: Array) -> Moves:
        rows, steps, before = self.live, np.full(len(self.live), self.step), self.outputs.compact[self.live]
        outputs = self.apply(actions)
        replies = self.conversations.replies[rows] if self.conversations else None
        return Moves(
            rows, steps, before, actions, outputs.rewards[rows], outputs.flags[ILLEGAL][rows], replies
        )

    def _run_as_told(self, commands: Array, out_of_moves: Array) -> None:
        unreadable, flags = commands == UNREADABLE, self.outputs.flags
        self.batch.forbid_all(unreadable)
        self.batch.run(np.where(unreadable, 0, commands), self.outputs)
        stopped = out_of_moves & ~(flags[TERMINATED] | flags[TRUNCATED])
        self._gave_up |= stopped
        flags[TRUNCATED, stopped] = self.batch.slots["truncated"][stopped] = True
        self.batch.ended += int(stopped.sum())

    def endings(self) -> Endings:
        flags, lengths = self.outputs.flags, self.batch.slots["steps"].copy()
        return Endings(
            self.outputs.compact,
            lengths,
            flags[TERMINATED],
            flags[TRUNCATED],
            flags[SUCCESS],
            True,
            self._gave_up,
        )

    def own_observations(self, rows: Array) -> Array:
        return self.outputs.compact[rows]

    def observations(self, rows: Array) -> Any:
        if self._twin:
            return self._twin.observations(rows)
        return self.game.encode(self.outputs.compact[rows], self.player.encoding)

    def observation(self, row: int) -> Any:
        return self._twin.observation(row) if self._twin else self.observations(np.array([row]))[0]

    def masks(self, rows: Array) -> Array:
        return self.outputs.masks[rows].astype(np.bool_)

    def info(self, row: int) -> dict[str, Any]:
        return self._twin.info(row) if self._twin else self.batch.info(self.outputs, row)


class EnvRollout(BaseRollout):
    """In a Gymnasium env for each episode. A position is one of `parse_positions`."""

    def __init__(
        self, arena: Arena, player: Player, seeds: Any, positions: Sequence[Any] | None = None
    ) -> None:
        super().__init__(player, seeds)
        self._arena = arena
        starts = zip(self.seeds.tolist(), positions or [None] * len(self.seeds), strict=True)
        self._episodes = [GymEpisode(arena, player, *start) for start in starts]
        env, recorder = self._episodes[0].env, self._episodes[0].recorder
        self.action_space, self._observation_space = env.action_space, env.observation_space
        self._own_actions, self._own_space = recorder.action_space, recorder.observation_space
        self._had_masks = "action_mask" in recorder.info

    def move(self, actions: Any) -> Moves:
        if self.step == MAX_FOREIGN_STEPS and self._arena.game is None:
            raise UsageError(
                f"the episode of {self.player.name!r} on seed {self.seeds[self.live[0]]} has not ended after "
                f"{MAX_FOREIGN_STEPS:,} steps; give the env a limit, "
                "as env_kwargs={'max_episode_steps': 1000}"
            )
        made: list[tuple[Any, ...]] = []
        actions = actions.tolist() if isinstance(actions, np.ndarray) and actions.ndim == 1 else actions
        for row, action in zip(self.live.tolist(), actions, strict=True):
            episode = self._episodes[row]
            episode.step(action)
            made += [(row, *move) for move in episode.recorder.moves]
            episode.recorder.moves.clear()
        self.step += 1
        self.live = np.array([row for row in self.live.tolist() if not self._episodes[row].is_over], np.int64)
        rows, steps, seen, taken, rewards, illegal = zip(*made, strict=True) if made else [()] * 6
        return Moves(
            np.array(rows, np.int64),
            np.array(steps, np.int64),
            as_rows(self._own_space, seen),
            as_rows(self._own_actions, taken),
            np.array(rewards, np.float64),
            np.array(illegal, np.bool_),
        )

    def endings(self) -> Endings:
        episodes = self._episodes
        said = [(each.info | each.recorder.info).get("is_success") for each in episodes]
        return Endings(
            self.own_observations(np.arange(len(episodes))),
            np.array([each.recorder.steps for each in episodes]),
            np.array([each.terminated for each in episodes], np.bool_),
            np.array([each.truncated for each in episodes], np.bool_),
            None if all(each is None for each in said) else np.array([bool(each) for each in said]),
            self._had_masks,
        )

    def own_observations(self, rows: Array) -> Array:
        return as_rows(self._own_space, [self._episodes[row].recorder.observation for row in rows])

    def observations(self, rows: Array) -> Any:
        return batched(self._observation_space, [self._episodes[row].observation for row in rows])

    def observation(self, row: int) -> Any:
        return self._episodes[row].observation

    def masks(self, rows: Array) -> Array | None:
        masks = [self._episodes[row].mask() for row in rows]
        if (known := next((mask for mask in masks if mask is not None), None)) is None:
            return None
        return np.array([np.ones_like(known) if mask is None or not mask.any() else mask for mask in masks])

    def info(self, row: int) -> dict[str, Any]:
        return self._episodes[row].info


def side_by_side(game: Game) -> int:
    """How many episodes one rollout holds."""
    return max(1, min(_MAX_SIDE_BY_SIDE, _MAX_BYTES_SIDE_BY_SIDE // bytes_for_each_env(game)))
