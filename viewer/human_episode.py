"""An episode played by hand, beside par's on the same seed."""

import time
from collections import deque
from concurrent.futures import Future
from dataclasses import replace

from pargym.envs.batch import Batch, bytes_for_each_env
from pargym.envs.game import Game, Position
from pargym.policies.player import Player
from pargym.rollouts.batch_rollout import BatchRollout
from pargym.viewer.replay import Turn, steps_kept
from pargym.viewer.worker import Worker

_SLICE = 0.05  # seconds of par's episode at a time, so that a hint need not wait for all of it


class HumanEpisode:
    """The player's episode. `turn` is the position now, and `last_move` the way to it."""

    def __init__(self, game: Game, seed: int) -> None:
        self._batch = Batch(game, 1, num_threads=1)
        self._batch.reset(seed)
        self._past: deque[tuple[Turn, int]] = deque(maxlen=steps_kept(bytes_for_each_env(game)))
        self.turn = Turn(self._batch.snapshot(0))
        self.last_move: Turn | None = None
        self.actions: list[int] = []  # with the seed, these replay the episode

    def move(self, action: int) -> None:
        self._past.append((self.turn, self._batch.slots["stream"].item()))
        self.actions.append(action)
        reward = self._batch.step([action]).rewards.item()
        self.last_move = replace(self.turn, action=action, reward=reward, after=self._batch.snapshot(0))
        self.turn = self.last_move.following()

    def undo(self) -> None:
        """The random stream goes back too, so that the same move meets the same luck."""
        if self._past:
            (self.turn, stream), self.last_move = self._past.pop(), None
            self.actions.pop()
            snapshot = self.turn.snapshot
            self._batch.restore(0, Position(snapshot.cells, snapshot.scalars), snapshot.steps, stream)


class Par:
    """Par's episode and hints, which the worker finds."""

    def __init__(self, game: Game, player: Player, seed: int, worker: Worker) -> None:
        self.name, self._policy, self._worker = player.name, player.policy, worker
        self._rollout, self._earned = BatchRollout(game, player, [seed]), 0.0
        self._playing = worker.submit(self._play_on)

    def hint(self, turn: Turn) -> Future[int]:
        return self._worker.submit(lambda: int(self._policy.predict(turn.snapshot.state)[0]))

    def poll(self) -> float | None:
        """Keep par playing, and give its return once it has finished."""
        if self._playing.done():
            if self._playing.result():
                return self._earned
            self._playing = self._worker.submit(self._play_on)
        return None

    def _play_on(self) -> bool:
        rollout, deadline = self._rollout, time.monotonic() + _SLICE
        while len(rollout.live) and time.monotonic() < deadline:
            self._earned += rollout.advance().rewards.item()
        return not len(rollout.live)
