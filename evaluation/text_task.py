"""`TextTask`: a game as prompts and a reward function, for training a language model."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pargym.agents.policy_lookup import resolve
from pargym.envs.lookup import make_game
from pargym.envs.sources.source import EnvSource
from pargym.envs.text.replies import ReplyReader
from pargym.envs.text.telling import position_of, rules_of
from pargym.envs.text.thinking import ChatTemplate
from pargym.errors import UsageError, integer, invalid
from pargym.evaluation.tables.tabulate import tabulate
from pargym.policies.player import Player
from pargym.randomness.seeds import DEFAULT_SEED
from pargym.randomness.streams import check_seed
from pargym.rollouts.episodes import rollouts
from pargym.solvers.base import ExactSolver, Random, weigh
from pargym.solvers.catalog import judge_of

_PENALTY = 1.0  # how far an illegal or unreadable reply stands below the worst legal move
_MOST_EPISODES_A_ROUND = 256
_PATIENCE = 20  # episodes with no new position, for each position found, before there are taken to be no more

_THOUGHT_KEYS = ("reasoning_content", "reasoning", "thinking")  # where a parsed message has its thought

_Cells = tuple[int, ...]


class TextTask:
    """Prompts and an exact reward for each move, in the form that TRL's `GRPOTrainer` takes.

    Args:
        env: The id of a game that has an exact solver, or an env of one.
        env_kwargs: The options, if `env` is an id.
        thinking: The chat template opens a thought before each reply, so one that never closes it is
            unreadable.

    Raises:
        UsageError: The game has no exact solver with these options, or cannot be played in text.

    Example:
        >>> task = pargym.TextTask("Hanoi-v0", env_kwargs={"disks": 3})
        >>> task.reward(["Move: AC", "Move: AB", "Move: BA"], position=[[0, 0, 0]] * 3)
        [0.0, -1.0, -2.0]
    """

    def __init__(
        self, env: Any, *, env_kwargs: Mapping[str, Any] | None = None, thinking: bool = False
    ) -> None:
        self._template = ChatTemplate(thinking)
        self._game = game = make_game(env, env_kwargs)
        if game.has_glimpses:
            raise UsageError("a prompt of TextTask must show its position; leave out the option glimpse")
        self._rules = rules_of(game)
        self._reader = ReplyReader(game.action_names, game.spellings())
        if not isinstance(solver := judge_of(game), ExactSolver):
            raise UsageError(
                f"TextTask needs an exact solver, and {game.id} has none with these options; "
                "`pargym list` shows the solvers"
            )
        self._solver = solver

    def prompts(self, n: int, *, seed: int = 0, policy: Any = "random") -> list[dict[str, Any]]:
        """Draw different positions from those that a policy meets.

        Args:
            n: How many. Where the policy meets fewer, all of them are given.
            seed: Decides the episodes and the draw.
            policy: Anything that `compare` takes.

        Returns:
            A dict of plain JSON values for each position. Its `prompt` has the messages that `TextPolicy`
            would send, and its `position` is the compact observation, as a list.
        """
        n, rng, game = integer("n", n, 1), np.random.default_rng(check_seed(seed)), self._game
        met = np.array(self._positions_met(n, resolve(policy, game), rng))
        chosen = met[rng.permutation(len(met))[:n]]
        return [
            {
                "prompt": [
                    {"role": "system", "content": self._rules},
                    {"role": "user", "content": position_of(game, compact, mask)},
                ],
                "position": compact.tolist(),
            }
            for compact, mask in zip(chosen, game.masks(chosen), strict=True)
        ]

    def reward(
        self,
        completions: Sequence[Any],
        position: Sequence[Any],
        *,
        prompts: Sequence[Any] | None = None,
        **_: Any,
    ) -> list[float | None]:
        """Judge the move in each completion.

        Args:
            completions: Each is a reply, or a list of messages whose last is the reply.
            position: The `position` of each completion's prompt, or None in a row of another task.
            prompts: Each completion's prompt. One that ends in a marker like `<think>` opened a thought.
            **_: Whatever else a trainer passes is ignored.

        Returns:
            0 for a best move, and minus its regret for another legal one. An illegal or unreadable reply
            gets 1 less than the worst legal move in its position. A row with no position gets None.
        """
        if isinstance(completions, str) or len(completions) != len(position):
            raise UsageError("completions and position must be two lists of the same length")
        if prompts is not None and len(prompts) != len(completions):
            raise invalid("prompts", prompts, "a list with a prompt for each completion")
        rows = [row for row, given in enumerate(position) if given is not None]
        answers = [self._answer_in(completions[row], "" if prompts is None else prompts[row]) for row in rows]
        rewards = dict(zip(rows, self._rewards(answers, [position[row] for row in rows]), strict=True))
        return [rewards.get(row) for row in range(len(completions))]

    def _answer_in(self, completion: Any, prompt: Any) -> str:
        message = _last_message(completion)
        reply = completion if message is None else message.get("content") or ""  # a call of a tool has none
        if not isinstance(reply, str):
            raise invalid("a completion", reply, "text, or a list of messages whose content is text")
        if message and any(map(message.get, _THOUGHT_KEYS)):
            return reply
        if (begun := _last_message(prompt)) and begun.get("role") == "assistant":
            prompt = begun.get("content")
        return self._template.answer_in(reply, prompt if isinstance(prompt, str) else "")

    def _rewards(self, answers: list[str], positions: list[Any]) -> list[float]:
        if not answers:
            return []
        if len(compact := self._game.compact(positions)) != len(answers):
            raise invalid("position", positions, "a list with the `position` of each completion's prompt")
        masks = self._game.masks(compact)
        regrets, _best = weigh(self._solver.values(compact), masks)
        rewards = []
        for answer, cells, mask, regret in zip(answers, compact, masks, regrets, strict=True):
            move = self._reader.move(answer)
            if move and mask[move.action] and not self._game.misnames(move.words, move.action, cells):
                rewards.append(0.0 - float(regret[move.action]))
            else:
                rewards.append(-float(regret[mask].max()) - _PENALTY)
        return rewards

    def _positions_met(self, n: int, player: Player, rng: np.random.Generator) -> list[_Cells]:
        """At least `n` of them, or all."""
        met: dict[_Cells, None] = {}
        episodes, fruitless = min(n, _MOST_EPISODES_A_ROUND), 0
        while len(met) < n and fruitless <= _PATIENCE * len(met):
            known = len(met)
            for _, rollout in rollouts(
                EnvSource.of(self._game), player, rng.integers(DEFAULT_SEED, size=episodes)
            ):
                while len(rollout.live):
                    met.update(dict.fromkeys(map(tuple, rollout.advance().observations.tolist())))
            fruitless = fruitless + episodes if len(met) == known else 0
            # `random` can go anywhere, but may take for ever to. So once it slows down, the rest are listed.
            if isinstance(player.solver, Random) and len(met) < min(n, known + episodes // 2):
                for nearest in self._positions_by_distance():
                    met.update(dict.fromkeys(nearest))
                    if len(met) >= n:
                        break
                break
        return list(met)

    def _positions_by_distance(self) -> Iterator[list[_Cells]]:
        """Those in play that legal moves first reach at each step, within the step limit."""
        table, steps = tabulate(self._game), 0
        rows, seen = np.flatnonzero(table.starts), table.terminal | (table.starts > 0)
        while len(rows) and steps != self._game.max_steps:
            yield list(map(tuple, table.observations[rows].tolist()))
            after = [moves[rows[table.legal[rows, a]]].indices for a, moves in enumerate(table.transitions)]
            rows = np.unique(np.concatenate(after))
            rows, steps = rows[~seen[rows]], steps + 1
            seen[rows] = True


def _last_message(given: Any) -> Mapping[str, Any] | None:
    is_chat = isinstance(given, list | tuple) and given and isinstance(given[-1], Mapping)
    return given[-1] if is_chat else None
