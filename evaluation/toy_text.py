"""Toy-text envs as tables, and the `optimal` that this gives them."""

import contextlib

from pargym.errors import UsageError
from pargym.policies.player import EnvSolver
from pargym.rollouts.arena import Arena, wrapped
from pargym.rollouts.given_env import changes_to
from pargym.solvers.base import Verdicts, verdicts
from pargym.solvers.tabular.optimum import optimal_values, quickest_best_actions
from pargym.solvers.tabular.toy_text import ToyText, has_rules
from pargym.types import Array


def read_toy_text(arena: Arena, *, from_anywhere: bool = False) -> ToyText:
    if not has_rules(arena.sample):
        raise UsageError(
            "tabulate takes a pargym game, or an env with Discrete spaces from 0 and a table P as "
            f"Gymnasium's toy-text envs have; {arena.id} is neither"
        )
    if changes := [change for change in changes_to(arena.sample) if change != "max_episode_steps"]:
        raise UsageError(f"the P of {arena.id} describes it without its {', '.join(changes)}")
    with contextlib.closing(arena.make()) as env:
        return ToyText(env.unwrapped, arena.id, arena.step_limit, from_anywhere=from_anywhere)


class ToyTextOptimal(EnvSolver):
    """Plays for the best return with no step limit. Of equally good moves it takes those that end soonest."""

    name = "optimal"

    def __init__(self, arena: Arena) -> None:
        if arena.wrappers and wrapped(arena.make(), arena.wrappers).action_space != arena.sample.action_space:
            raise UsageError("the wrappers change the actions")
        self._table = read_toy_text(arena, from_anywhere=True)
        mdp = self._table.mdp
        self._values = mdp.action_values(optimal_values(mdp, 1), 1)
        self._best_actions = quickest_best_actions(mdp, self._values)

    def choose(self, observations: Array, masks: Array | None, noise: Array) -> Array:
        return self._best_actions[self._table.find(observations)]

    def judge(self, observations: Array, actions: Array) -> Verdicts:
        rows = self._table.find(observations)
        found = verdicts(self._values[rows], self._table.mdp.legal[rows], actions)
        return found._replace(best_actions=self._best_actions[rows])
