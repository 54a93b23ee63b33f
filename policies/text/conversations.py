"""Episodes played by a language model: what it is told, and the moves in its replies."""

import sys
import warnings
from collections import deque
from collections.abc import Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import numpy as np

from pargym.envs.game import Game
from pargym.envs.text.replies import Move, ReplyReader
from pargym.envs.text.telling import ASK_FOR_MOVE, ASK_FOR_PLAN, position_of, rules_of
from pargym.errors import UsageError
from pargym.policies.text.policy import Messages, TextPolicy, reply_to
from pargym.types import Array

UNREADABLE = -1  # in place of an action


@dataclass(frozen=True)
class Talker:
    """A `TextPolicy` for one game."""

    policy: TextPolicy
    game: Game

    def __post_init__(self) -> None:
        game = self.game
        rules_of(game)
        if self.policy.plan and game.chance_in_play:
            raise UsageError(f"plan=True needs a game with no chance in play, and {game.id} has some")
        if game.max_steps is None:
            raise UsageError(
                f"{game.id} has no step limit, so nothing would bound a language model's calls; "
                "give it one, as env_kwargs={'max_steps': 100}"
            )

    @property
    def calls_an_episode(self) -> int:
        return 1 if self.policy.plan else self.game.max_steps or 0


class AskError(Exception):
    """`ask` raised in the episode of this row. Its own exception is the cause."""

    def __init__(self, row: int) -> None:
        self.row = row


class Conversations:
    """One for each of several episodes side by side.

    Attributes:
        replies: The reply behind each episode's latest move. A plan stands only with its first move.
        out_of_moves: Whether that move was the last of the episode's plan.
    """

    def __init__(self, talker: Talker, count: int) -> None:
        self._policy, self._game = policy, game = talker.policy, talker.game
        self._reader = ReplyReader(game.action_names, game.spellings())
        self._rules = {
            "role": "system",
            "content": rules_of(game, ASK_FOR_PLAN if policy.plan else ASK_FOR_MOVE),
        }
        self._histories: list[deque[dict[str, str]]] = [
            deque(maxlen=min(2 * policy.history, sys.maxsize)) for _ in range(count)
        ]
        self._plans: list[deque[Move]] = [deque() for _ in range(count)]
        self.replies = np.full(count, None, object)
        self.out_of_moves = np.zeros(count, np.bool_)

    def moves(self, rows: Array, seeds: Array, step: int, compact: Array, masks: Array) -> Array:
        """An action or UNREADABLE for each of `rows`, whose observations and masks are given."""
        self.replies[:] = None
        if step == 0 or not self._policy.plan:
            asked = [
                {"role": "user", "content": position_of(self._game, *each)}
                for each in zip(compact, masks, strict=True)
            ]
            calls = {
                row: (int(seeds[row]), step, [self._rules, *self._histories[row], question])
                for row, question in zip(rows.tolist(), asked, strict=True)
            }
            for row, question, reply in zip(calls, asked, self._ask_all(calls), strict=True):
                self._histories[row] += [question, {"role": "assistant", "content": reply}]
                self._plans[row] += (
                    self._reader.plan(reply) if self._policy.plan else [self._reader.move(reply)]
                )
                self.replies[row] = reply
        moves = [self._plans[row].popleft() for row in rows]
        self.out_of_moves[rows] = [self._policy.plan and not self._plans[row] for row in rows]
        return np.array([UNREADABLE if move is None else move for move in moves], np.int64)

    def _ask_all(self, calls: dict[int, tuple[int, int, Messages]]) -> list[str]:
        def ask(row: int) -> str:
            try:
                return reply_to(self._policy, self._game, *calls[row])
            except Exception as error:
                raise AskError(row) from error

        if self._policy.concurrency == 1:
            return list(map(ask, calls))
        pool = ThreadPoolExecutor(self._policy.concurrency)
        try:
            futures = [pool.submit(ask, row) for row in calls]
            wait(futures, return_when=FIRST_EXCEPTION)
        finally:  # calls under way are paid for, so they finish and reach the cache
            pool.shutdown(cancel_futures=True)
        return [future.result() for future in futures]


def announce_calls(players: Iterable[Any], episodes: int, *, varied: bool = False) -> None:
    """Say what the language models among `players` may cost. `varied` episodes have starts of their own."""
    for player in players:
        if player.talks:
            most, game = episodes * player.policy.calls_an_episode, player.policy.game
            print(f"pargym: {player.name!a} will be asked at most {most:,} times", file=sys.stderr)
            if episodes > 1 and not (varied or game.has_chance):
                warnings.warn(
                    f"Warning: all {episodes:,} episodes begin in one and the same position; vary it with "
                    "start=random, as env_kwargs={'start': 'random'}, or with positions=.",
                    stacklevel=4,
                )
