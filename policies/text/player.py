"""Episodes played by a language model: what it is told, and the moves in its replies."""

import sys
import warnings
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pargym.envs.game import Game
from pargym.envs.text.replies import Move, ReplyReader
from pargym.envs.text.telling import ASK_FOR_MOVE, ASK_FOR_PLAN, position_of, rules_of
from pargym.errors import UsageError
from pargym.policies.player import UNREADABLE, Player, StepContext
from pargym.policies.text.policy import Messages, Reply, reply_to, store_of
from pargym.policies.text.reply_cache import CacheError
from pargym.types import Array


@dataclass(frozen=True, eq=False, kw_only=True)
class TextPlayer(Player):
    """A `TextPolicy` for one game. Where its reply has no readable move, the action is UNREADABLE."""

    game: Game
    run: int = 0  # each has replies of its own in the cache

    talks = True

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

    def act(self, now: StepContext) -> Array:
        if now.step == 0:
            now.memory["conversations"] = Conversations(self, len(now.seeds))
        return now.memory["conversations"].moves(now)

    def probabilities(self, now: StepContext) -> Array:
        raise UsageError(f"{self.name} would be asked about every position; use compare for a language model")


class Conversations:
    """One for each of several episodes side by side."""

    def __init__(self, player: TextPlayer, count: int) -> None:
        self._player = player
        self._policy, self._game = policy, game = player.policy, player.game
        self._reader = ReplyReader(game.action_names, game.spellings())
        self._rules = {
            "role": "system",
            "content": rules_of(game, ASK_FOR_PLAN if policy.plan else ASK_FOR_MOVE),
        }
        self._histories: list[deque[dict[str, str]]] = [
            deque(maxlen=min(2 * policy.history, sys.maxsize)) for _ in range(count)
        ]
        self._plans: list[deque[Move | None]] = [deque() for _ in range(count)]

    def moves(self, now: StepContext) -> Array:
        """An action or UNREADABLE for each live episode. A plan's reply stands only with its first move."""
        rows, seeds, step = now.live, now.seeds, now.step
        now.replies, now.out_of_moves = np.full(len(seeds), None, object), np.zeros(len(seeds), np.bool_)
        now.voided = np.zeros(len(seeds), np.bool_)
        masks: Any = now.masks(rows)
        if step == 0 or not self._policy.plan:
            asked = [
                {"role": "user", "content": position_of(self._game, *each)}
                for each in zip(now.observations(rows), masks, strict=True)
            ]
            calls = {
                row: (int(seeds[row]), step, [self._rules, *self._histories[row], question])
                for row, question in zip(rows.tolist(), asked, strict=True)
            }
            for row, question, (reply, was_cached) in zip(
                calls, asked, self._ask_all(now, calls), strict=True
            ):
                self._histories[row] += [question, {"role": "assistant", "content": reply}]
                answer = self._policy.template.answer_in(reply)
                self._plans[row] += (
                    self._reader.plan(answer) if self._policy.plan else [self._reader.move(answer)]
                )
                now.replies[row] = reply
                now.cached_replies[row] += was_cached
        moves = [self._plans[row].popleft() for row in rows]
        now.out_of_moves[rows] = [self._policy.plan and not self._plans[row] for row in rows]
        now.voided[rows] = [
            move is None or self._game.misnames(move.words, move.action, state)
            for move, state in zip(moves, now.states(rows), strict=True)
        ]
        return np.array([UNREADABLE if move is None else move.action for move in moves], np.int64)

    def _ask_all(self, now: StepContext, calls: dict[int, tuple[int, int, Messages]]) -> list[Reply]:
        def ask(row: int) -> Reply:
            try:
                return reply_to(self._policy, self._game, self._player.run, *calls[row])
            except CacheError:
                raise
            except Exception as error:
                raise self._player.failure(now, row, error) from error

        def counted(replies: Iterable[Reply]) -> Iterator[Reply]:
            steps = (self._game.max_steps or 1) if self._policy.plan else 1  # that each reply pays for
            for count, reply in enumerate(replies, 1):
                now.on_progress(steps * count / len(calls))
                yield reply

        if self._policy.concurrency == 1:
            return list(counted(map(ask, calls)))
        pool = ThreadPoolExecutor(self._policy.concurrency)
        try:
            futures = [pool.submit(ask, row) for row in calls]
            list(counted(future.result() for future in as_completed(futures)))
        finally:  # calls under way are paid for, so they finish and reach the cache
            pool.shutdown(cancel_futures=True)
        return [future.result() for future in futures]


def cache_of(player: Player) -> tuple[str, str] | None:
    """The file and the model's name under which a language model's replies are kept, if they are."""
    return store_of(player.policy) if isinstance(player, TextPlayer) else None


def as_run(player: Player, run: int) -> Player:
    """A language model gets replies of its own for each run. Run 0 has those that it has alone."""
    return replace(player, run=run) if isinstance(player, TextPlayer) else player


def with_own_replies(groups: dict[str, list[Player]]) -> dict[str, list[Player]]:
    """The groups of one call, such that no two players read each other's replies from a cache."""
    owners: dict[tuple[str, str], str] = {}
    runs = Counter[tuple[str, str]]()
    separated: dict[str, list[Player]] = {name: [] for name in groups}
    for name, group in groups.items():
        for player in group:
            if cache := cache_of(player):
                claim_cache(owners, cache, name)
                player = as_run(player, runs[cache]) if runs[cache] else player
                runs[cache] += 1
            separated[name].append(player)
    return separated


def claim_cache(owners: dict[tuple[str, str], str], cache: tuple[str, str] | None, name: str) -> None:
    """Note in `owners` that the policy `name` uses this `cache_of`, unless another does."""
    if cache and (owner := owners.setdefault(cache, name)) != name:
        raise UsageError(
            f"{owner!r} and {name!r} both have model={cache[1]!r} and the cache {cache[0]}, "
            "so one would get the other's replies; give each a model name of its own"
        )


def announce_calls(players: Iterable[Player], episodes: int, *, varied: bool = False) -> None:
    """Say what the language models among `players` may cost. `varied` episodes have starts of their own."""
    for player in players:
        if isinstance(player, TextPlayer):
            game = player.game
            most = episodes * (1 if player.policy.plan else game.max_steps or 0)
            print(f"pargym: {player.name!a} will be asked at most {most:,} times", file=sys.stderr)
            if episodes > 1 and not (varied or game.has_chance):
                warnings.warn(
                    f"Warning: all {episodes:,} episodes begin in one and the same position; vary it with "
                    "start=random, as env_kwargs={'start': 'random'}, or with positions=.",
                    stacklevel=4,
                )
