"""What can be read off an env without playing it."""

import itertools
from collections.abc import Hashable
from enum import EnumMeta
from functools import lru_cache
from typing import Any

import gymnasium as gym
from gymnasium.envs.toy_text import BlackjackEnv, blackjack

from pargym.envs.sources.wrappers import is_watcher, layers
from pargym.errors import UsageError
from pargym.tabular.actions import Actions
from pargym.tabular.model import Board

_MOST_ACTIONS = 100_000
_TOY_TEXT_ACTIONS = {
    "BlackjackEnv": ["stick", "hit"],
    "CliffWalkingEnv": ["up", "right", "down", "left"],
    "FrozenLakeEnv": ["left", "down", "right", "up"],
    "TaxiEnv": ["south", "north", "east", "west", "pick up", "drop off"],
}


def without_watchers(env: Any) -> list[Any]:
    """Take off the wrappers that only watch, and keep any window shut. Returns the layers that are left."""
    kept = [layer for layer in layers(env) if not is_watcher(layer)]
    for outer, inner in itertools.pairwise(kept):
        outer.env = inner
    if kept[-1].render_mode == "human":
        kept[-1].render_mode = None
    return kept


def without_time_limits(chain: list[Any]) -> tuple[list[Any], int | None]:
    """The layers inside the outermost `TimeLimit`s, and the least of their limits."""
    outer = list(itertools.takewhile(lambda layer: type(layer) is gym.wrappers.TimeLimit, chain))
    return chain[len(outer) :], min((layer._max_episode_steps for layer in outer), default=None)


def is_toy_text(env: Any) -> bool:
    """Whether it has a table `P`, numbered states and no wrapper but a step limit. Such envs are small."""
    *wrappers, base = layers(env)
    is_numbered = all(
        isinstance(space, gym.spaces.Discrete) for space in (env.observation_space, env.action_space)
    )
    is_bare = all(is_watcher(each) or type(each) is gym.wrappers.TimeLimit for each in wrappers)
    return hasattr(base, "P") and is_numbered and is_bare


def is_plain_blackjack(chain: list[Any]) -> bool:
    return len(chain) == 1 and type(chain[0]) is BlackjackEnv


def blackjack_state(env: Any) -> Hashable:
    """Its hands are lists of cards, of which there are millions. The rules read only this much of one."""
    return env.dealer[0], _hand(tuple(env.player)), _hand(tuple(env.dealer))


@lru_cache(maxsize=2**16)
def _hand(cards: tuple[int, ...]) -> Hashable:
    hand = list(cards)
    return blackjack.sum_hand(hand), blackjack.usable_ace(hand), blackjack.is_natural(hand)


def actions_of(env: Any) -> Actions:
    if (actions := Actions.of(env.action_space)) is None:
        raise UsageError(
            f"its actions must be Discrete, MultiDiscrete, MultiBinary or a Tuple of Discrete, not "
            f"{env.action_space}; number them in a gymnasium.ActionWrapper"
        )
    if actions.count > _MOST_ACTIONS:
        raise UsageError(
            f"it has {actions.count:.2g} actions, and a table holds {_MOST_ACTIONS:,}; choose a smaller size"
        )
    return Actions.of(env.action_space, None if actions.is_compound else _action_names(env)) or actions


def board_of(env: Any) -> Board | None:
    """None where a wrapper has changed what the numbers mean."""
    base = env.unwrapped
    kind = next((each.__name__ for each in type(base).__mro__ if _is_of_toy_text(each)), None)
    if kind is None or not _action_names(env) or base.observation_space != env.observation_space:
        return None
    if kind == "CliffWalkingEnv":
        height, width = base.shape
        return Board(kind, [*(" " * width for _ in range(height - 1)), f" {'C' * (width - 2)}G"])
    return Board(kind, [b"".join(line).decode() for line in getattr(base, "desc", [])])


def _is_of_toy_text(kind: type) -> bool:
    return kind.__module__.startswith("gymnasium.") and kind.__name__ in _TOY_TEXT_ACTIONS


def _action_names(env: Any) -> list[str] | None:
    """As toy-text, Atari or Minigrid have them, or the env's own `action_names`."""
    base = env.unwrapped
    if any(isinstance(layer, gym.ActionWrapper) for layer in layers(env)):
        return None
    names = getattr(base, "action_names", None) or getattr(base, "get_action_meanings", list)()
    if not names and isinstance(actions := getattr(base, "actions", None), EnumMeta):
        members: Any = actions
        names = {member.value: member.name for member in members}
    if _is_of_toy_text(type(base)):
        names = _TOY_TEXT_ACTIONS[type(base).__name__]
    if isinstance(names, dict):
        names = [names.get(env.action_space.start + action) for action in range(len(names))]
    fits = (
        isinstance(names, list | tuple)
        and len(names) == getattr(env.action_space, "n", 0)
        and None not in names
    )
    return list(map(str, names)) if fits else None
