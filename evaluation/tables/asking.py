"""Any policy as its probabilities in a table's rows."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.agents.policy_lookup import resolve
from pargym.envs.encoding import PICTURES
from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError, invalid
from pargym.evaluation.tables.users_code import UsersCode
from pargym.policies.lookups.dicts import is_keyed
from pargym.policies.lookups.keys import as_array, observation_axes
from pargym.policies.model import ModelPlayer
from pargym.policies.player import Player
from pargym.policies.sb3 import introspection
from pargym.policies.settings import Policy
from pargym.policies.tabular import SAY_WHICH, is_written_out
from pargym.progress import progress
from pargym.rollouts.queries import action_probabilities, overruled_chances
from pargym.solvers import catalog
from pargym.solvers.base import Random
from pargym.solvers.from_table import TableOptimal
from pargym.tabular.mdp import Objective, normalized
from pargym.tabular.model import Model
from pargym.tabular.solving.expectations import Expectations, follow_optimum, follow_policy
from pargym.types import Array

_ROWS_AT_ONCE, _PICTURES_AT_ONCE = 4096, 256

Ask = Callable[[Array], Array]  # from rows to a policy's probabilities in them


@dataclass(frozen=True)
class TablePolicy:
    """A policy that is to be judged in a model, under an objective.

    Attributes:
        ask: It is None for the best play, which may depend on the step.
        code: Where the policy is the user's own, what lists its chance and looks for a memory.
        notes: What a reader of its figures must know.
        overruling: The chance in each row that the masks overrule its first choice, if they may.
    """

    name: str
    model: Model
    objective: Objective
    ask: Ask | None = None
    code: UsersCode | None = None
    notes: tuple[str, ...] = ()
    overruling: Ask | None = None

    @property
    def is_optimum(self) -> bool:
        return self.ask is None

    def expectations(self) -> Expectations:
        mdp = self.model.rows.mdp
        if self.ask is None:
            return follow_optimum(mdp, self.model.optimum(self.objective))
        with self.code.taken_over() if self.code else nullcontext():
            found = follow_policy(mdp, self.objective, self._probabilities)
            if self.code:
                self.code.require_no_memory(found.rows, found.policy)
        return found

    def overruled_share(self, visits: Array) -> float | None:
        """Of its moves, by their `visits`. It is NaN if the masks overrule some, and play never ends."""
        if self.overruling is None or (self.code and self.code.draws):
            return None
        if not len(rows := np.flatnonzero((visits > 0) & ~self.model.rows.mdp.legal.all(axis=1))):
            return 0.0
        chances = self.overruling(rows)
        if np.isinf(visits).any():
            return math.nan if chances.any() else 0.0
        return min(1.0, float(visits[rows] @ chances / visits.sum()))

    def everywhere(self, playing: Array) -> Array:
        """(S, A): its probabilities where `playing` is true, and 0 elsewhere."""
        chances = np.zeros(self.model.rows.mdp.legal.shape)
        with self.code.taken_over() if self.code else nullcontext():
            chances[playing] = self._probabilities(np.flatnonzero(playing))
            if self.code:
                self.code.require_no_memory(np.arange(len(chances)), chances)
        return chances

    def _probabilities(self, rows: Array) -> Array:
        """The best play's are those of an episode's first step."""
        if self.ask is None:
            return np.eye(self.model.actions.count)[self.model.optimum(self.objective).at(rows, 0)[1]]
        chances = self.ask(rows)
        if np.isnan(self.model.rows.mdp.rewards[rows][chances > 0]).any():
            raise self.model.unlisted_move()
        return chances


def games_par(source: EnvSource, objective: Objective) -> str | None:
    """A game's own solver, which plays for no discount. Without one, par is the table's best play."""
    game = source.game
    return catalog.par_name(game) if game and objective.gamma == 1 and catalog.has_own_solvers(game) else None


def table_policy(policy: Any, source: EnvSource, objective: Objective) -> TablePolicy:
    model = source.table
    assert model is not None
    optimum = None if games_par(source, objective) else TablePolicy(TableOptimal.name, model, objective)
    if optimum and isinstance(policy, str) and policy == optimum.name:
        return optimum
    if is_keyed(policy) or (is_written_out(policy) and _holds_actions(policy, source)):
        policy = Policy(policy)
    elif isinstance(policy, list | tuple) or is_written_out(policy):
        return TablePolicy("array", model, objective, _checked_array(policy, model).__getitem__)

    player = resolve(policy, source)
    if isinstance(player.policy, TableOptimal) and player.policy.table is not model:
        raise UsageError('this optimal plays by another table; give "optimal", or use compare for it')
    if optimum and player.solver and player.solver.name == optimum.name:
        return optimum
    if player.solver and player.solver.name == Random.name:
        legal = model.rows.mdp.legal
        return TablePolicy(
            player.name, model, objective, lambda rows: legal[rows] / legal[rows].sum(axis=1)[:, None]
        )
    is_known = not player.is_users_own or introspection.is_stock_model(player.policy)
    code = None if is_known else UsersCode(source, player)
    chances = code.probabilities if code else partial(action_probabilities, source, player, model)
    ask = _in_batches(player, lambda rows: normalized(f"the probabilities of {player.name}", chances(rows)))
    # A table has made sure that a user's own object has no memory, so it may be asked twice.
    tells = player.tells_overruled or (code and isinstance(player, ModelPlayer) and player.is_masked)
    overruling = _in_batches(player, partial(overruled_chances, source, player, model)) if tells else None
    return TablePolicy(player.name, model, objective, ask, code, player.notes, overruling)


def _in_batches(player: Player, ask: Ask) -> Ask:
    size = _PICTURES_AT_ONCE if player.encoding.startswith(PICTURES) else _ROWS_AT_ONCE

    def ask_in_batches(rows: Array) -> Array:
        batches = []
        with progress(f"Asking {player.name}", len(rows), shown=len(rows) > size, logged=True) as bar:
            for first in range(0, len(rows), size):
                batches.append(ask(rows[first : first + size]))
                bar.update(first + size)
        return np.concatenate(batches)

    return ask_in_batches


def _holds_actions(policy: Any, source: EnvSource) -> bool:
    """Integers are actions, unless they are one-hot rows of probabilities."""
    model = source.table
    assert model is not None
    try:
        array = as_array(policy)
    except ValueError:
        return False
    if array.dtype.kind not in "biu":
        return False
    try:
        _checked_array(array, model)
    except UsageError:
        return True
    axes = observation_axes(
        spaces.MultiDiscrete(source.game.levels) if source.game else model.observation_space
    )
    if axes and array.shape == tuple(size for _, size in axes):
        raise UsageError(
            f"an integer array of the shape {array.shape} may hold an action for each observation, or "
            "probabilities for each row; give pargym.Policy(actions), or probabilities as floats"
        )
    return False


def _checked_array(policy: Any, model: Model) -> Array:
    """Probabilities by row, from those by row or by a `Discrete` observation."""
    mdp, space = model.rows.mdp, model.observation_space
    by_row, playing = (model.size or len(mdp.legal), model.actions.count), np.flatnonzero(~mdp.terminal)
    numbers = None if model.numbers is None else model.numbers[model.rows.shown[playing]]
    shapes = [by_row]
    if numbers is not None and ((numbers >= 0) & (numbers < space.n)).all():
        shapes.append((int(space.n), model.actions.count))
    either = " or ".join(dict.fromkeys(map(str, shapes)))
    allowed = f"one policy, or an array of probabilities with the shape {either}"
    try:
        given = as_array(policy).astype(float)
    except (TypeError, ValueError):
        raise invalid("policy", policy, allowed) from None
    if given.shape not in shapes:
        raise UsageError(f"policy must be {allowed}, got the shape {given.shape}; {SAY_WHICH}")
    chances = np.zeros(mdp.legal.shape)
    try:
        chances[playing] = normalized(
            "a position's probabilities", given[playing if given.shape == by_row else numbers]
        )
    except UsageError as error:
        raise UsageError(f"{error}; if these are action values, give pargym.greedy(values)") from None
    return chances
