"""A policy's probabilities in a table's rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pargym.envs.encoding import PICTURES
from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError, invalid
from pargym.policies.player import Player
from pargym.policies.sb3 import introspection
from pargym.progress import progress
from pargym.rollouts.queries import action_probabilities
from pargym.solvers.tabular.mdp import Mdp, normalized
from pargym.types import Array

_ROWS_AT_ONCE, _PICTURES_AT_ONCE = 4096, 256
_ROWS_ASKED_TWICE = 64


def asking(
    source: EnvSource, player: Player, observations: Callable[[Array], Array], legal: Array
) -> Callable[[Array], Array]:
    """A function from rows to the player's probabilities in them."""
    size = _PICTURES_AT_ONCE if player.encoding.startswith(PICTURES) else _ROWS_AT_ONCE
    may_vary = player.is_users_own and not introspection.is_stock_model(player.policy)

    def answers(rows: Array) -> Array:
        return action_probabilities(source, player, observations(rows), legal[rows])

    def ask(rows: Array) -> Array:
        chances = np.empty((len(rows), legal.shape[1]))
        with progress(f"Asking {player.name}", len(rows), shown=len(rows) > size) as bar:
            for first in range(0, len(rows), size):
                chances[first : first + size] = answers(rows[first : first + size])
                bar.update(first + size)
        if may_vary and len(
            rows
        ):  # one that draws its actions would pass for one that repeats its first draw
            again = np.linspace(len(rows) - 1, 0, min(_ROWS_ASKED_TWICE, 4 * len(rows))).astype(np.int64)
            if not np.allclose(answers(rows[again]), chances[again], atol=1e-4):
                raise UsageError(
                    f"{player.name} gave different actions in the same position; give its probabilities as "
                    "an (S, A) array, or use compare for it"
                )
        return normalized(f"the probabilities of {player.name}", chances)

    return ask


def is_array(policy: Any) -> bool:
    return isinstance(policy, list | tuple) or hasattr(policy, "__array__")


def checked_array(policy: Any, mdp: Mdp, states: Array | None, space: Any) -> Array:
    """Probabilities by row. `states` has each row's number in `space`, where that is `Discrete`."""
    shapes = [mdp.legal.shape, *([] if states is None else [(int(space.n), mdp.legal.shape[1])])]
    either = " or ".join(dict.fromkeys(map(str, shapes)))
    allowed = f"one policy, or an array of probabilities with the shape {either}"
    try:
        chances = np.array(policy.detach().cpu().numpy() if hasattr(policy, "detach") else policy, float)
    except (TypeError, ValueError):
        raise invalid("policy", policy, allowed) from None
    if chances.shape not in shapes:
        raise UsageError(f"policy must be {allowed}, got the shape {chances.shape}")
    if states is not None and chances.shape != mdp.legal.shape:
        chances = chances[np.where(mdp.terminal, 0, states)]
    try:
        chances[~mdp.terminal] = normalized("a position's probabilities", chances[~mdp.terminal])
    except UsageError as error:
        raise UsageError(f"{error}; if these are action values, give pargym.greedy(values)") from None
    return chances
