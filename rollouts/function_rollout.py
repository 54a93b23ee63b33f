"""A function's episodes, one after another. Many share their arrays, which are slow to make."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import Env
from pargym.policies.function import FunctionPlayer
from pargym.rollouts.env_episode import EnvEpisode
from pargym.rollouts.env_rollout import EnvRollout


class FunctionRollout(EnvRollout):
    """The first live episode is under way, and the others wait. `step` and `memory` are that episode's."""

    player: FunctionPlayer

    def __init__(
        self,
        source: EnvSource,
        player: FunctionPlayer,
        seeds: Any,
        positions: Sequence[Any] | None,
        make: Callable[[str], Env],
        between_episodes: Callable[[], object] | None,
    ) -> None:
        self._source, self._positions, self._make = source, positions, make
        self._between_episodes = between_episodes
        super().__init__(source, player, seeds, positions, make, at_once=1)

    @property
    def waiting(self) -> int:
        return len(self.seeds) - len(self.episodes)

    def _move(self, deadline: float) -> list[int]:
        ask, clock, first = self.player.asking(self), time.monotonic, len(self.episodes) - 1
        while True:
            row = len(self.episodes) - 1
            episode = self.episodes[row]
            while not episode.is_over:
                episode.step(ask(row))
                self.step += 1
                if clock() >= deadline:
                    break
            if episode.is_over:
                self.live = self.live[1:]
                if self.waiting:
                    self._begin_next()
            if not len(self.live) or clock() >= deadline:
                return list(range(first, row + 1))

    def _begin_next(self) -> None:
        if self._between_episodes:
            self._between_episodes()
        row, player = len(self.episodes), self.player
        position = self._positions[row] if self._positions else None
        env = self._make(player.encoding)
        self.episodes.append(EnvEpisode(env, self._source, player, self.seeds.item(row), position))
        self.step, self.memory = 0, {}
        player.seed_global_draws(self)
