"""`text_game`."""

import string
from collections.abc import Mapping
from typing import Any

import gymnasium as gym

from pargym.envs.lookup import make_game
from pargym.envs.single import GameEnv
from pargym.envs.text.replies import ReplyReader
from pargym.envs.text.telling import position_of, rules_of
from pargym.errors import invalid

_SPACE_LENGTH = 4096


class TextGame(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """A game whose observations and actions are text.

    Attributes:
        rules: The game explained to a reader who has never seen it, and how to write a move.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        game = make_game(env)
        self.rules = rules_of(game)
        self._reader = ReplyReader(game.action_names, game.spellings())
        letters = "".join(sorted({*string.printable, *self.rules}))
        self.observation_space = gym.spaces.Text(_SPACE_LENGTH + 8 * len(game.levels), charset=letters)
        self.action_space = gym.spaces.Text(_SPACE_LENGTH, min_length=0, charset=letters)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        _, info = self.env.reset(seed=seed, options=options)
        return self._position(), info | {"unreadable": False}

    def step(self, action: str) -> tuple[str, Any, bool, bool, dict[str, Any]]:
        if not isinstance(action, str):
            raise invalid("action", action, 'text, such as "Move: ..."')
        batch, move = self._batch, self._reader.move(action)
        batch.require_running()
        if move is None or batch.game.misnames(move.words, move.action, batch.snapshot(0).state):
            batch.forbid_all(0)
        _, reward, terminated, truncated, info = self.env.step(move.action if move else 0)
        return self._position(), reward, terminated, truncated, info | {"unreadable": move is None}

    @property
    def _batch(self) -> Any:
        inner: Any = self.unwrapped
        return inner._batch

    def _position(self) -> str:
        now = self._batch.snapshot(0)
        return position_of(now.game, now.compact, now.info["action_mask"], over=now.terminated)


def text_game(env: Any, *, env_kwargs: Mapping[str, Any] | None = None) -> TextGame:
    """Wrap a game so that a language model can play it.

    An observation tells what the compact one holds, and names the legal moves. An action is a reply in free
    text, of any length. Its move is the one after `Move:`, or in another of the forms that the manual
    lists. A reply with no clear move takes a step as an illegal action does, and sets `info["unreadable"]`.

    Args:
        env: A single pargym env, or a game's id.
        env_kwargs: The options, if `env` is an id.

    Returns:
        A Gymnasium env with `Text` spaces. Its `rules` explain the game.

    Raises:
        UsageError: `env` is not a single env of a game that has its rules in words.
    """
    game = make_game(env, env_kwargs)
    if isinstance(env, str):
        env = gym.make(game.id, **game.options())
    if not isinstance(getattr(env, "unwrapped", None), GameEnv):
        raise invalid("env", env, "a single env or an id; to have a batch, wrap each env of it")
    return TextGame(env)
