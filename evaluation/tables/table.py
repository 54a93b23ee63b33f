"""`tabulate`: a whole game as arrays, and the true values of any policy in it."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from pargym.agents.policy_lookup import resolve
from pargym.envs.encoding import PICTURES, is_single
from pargym.envs.sources.source import EnvSource, make_source
from pargym.errors import UsageError, fraction, invalid
from pargym.policies.player import Player
from pargym.policies.sb3 import introspection
from pargym.progress import progress
from pargym.rollouts.queries import action_probabilities
from pargym.solvers.env_solvers import read_toy_text
from pargym.solvers.tabular.chains import chain_values
from pargym.solvers.tabular.listing import list_positions
from pargym.solvers.tabular.mdp import Matrix, Mdp, normalized
from pargym.solvers.tabular.numbering import MISSING, Numbering
from pargym.solvers.tabular.optimum import optimal_values
from pargym.solvers.tabular.toy_text import ToyText
from pargym.solvers.tabular.visits import Evaluation, evaluate
from pargym.types import Array

_ROWS_AT_ONCE, _PICTURES_AT_ONCE = 4096, 256
_ROWS_ASKED_TWICE = 64


def tabulate(env: Any, *, env_kwargs: Mapping[str, Any] | None = None) -> "Table":
    """List every position that play can reach, final ones included, with all that can follow each move.

    Args:
        env: The id of a pargym game, or an env of one. It may also be any Gymnasium env that has toy-text's
            table `P`, such as `"FrozenLake-v1"`: its id, the env, or a function that makes it.
        env_kwargs: The env's options.

    Returns:
        The table.

    Raises:
        UsageError: The game does not list its starts, as in Wa-Tor, or it has more than five million
            positions, or the env has no `P` that describes it.

    Example:
        >>> table = pargym.tabulate("Hanoi-v0")
        >>> len(table), round(table.evaluate("random").mean, 2)
        (81, -125.73)
    """
    source = make_source(env, env_kwargs)
    if source.game is None:
        toy_text = read_toy_text(source)
        return Table(source, toy_text.mdp, toy_text)
    if source.game.has_glimpses:
        raise UsageError("a table lists positions in full view; leave out glimpse, which changes no value")
    if changes := source.wrapper_names():
        raise UsageError(f"a table of {source.id} would be without its {', '.join(changes)}; use compare")
    return Table(EnvSource.of(source.game), *list_positions(source.game))


class Table:
    """A game with S positions and A actions as arrays, from `tabulate`. `len(table)` is S.

    Each position has a row, and `index` finds it. The arrays that are attributes are read-only.

    A policy is anything that `compare` takes, or an (S, A) array of probabilities. `random` and an agent
    that samples are evaluated by their probabilities. A function is taken to have no memory, and a recurrent
    or frame-stacked policy is refused.

    Attributes:
        terminal: (S,): whether the game is over in each position.
        legal: (S, A): the action masks. They are all true in a final position.
        rewards: (S, A): each move's expected reward. It is 0 in a final position.
    """

    def __init__(self, source: EnvSource, mdp: Mdp, positions: Numbering | ToyText) -> None:
        self._source, self._mdp, self._positions = source, mdp, positions
        self.terminal, self.legal, self.rewards = map(_read_only, (mdp.terminal, mdp.legal, mdp.rewards))

    def __len__(self) -> int:
        return len(self.terminal)

    def __repr__(self) -> str:
        return f"<table of {self._source.id}: {len(self):,} positions, {self.legal.shape[1]} actions>"

    @cached_property
    def observations(self) -> Array:
        """Each position's compact observation. For a toy-text env, each position's state."""
        return _read_only(self._observations(slice(None)))

    @property
    def starts(self) -> Array:
        """(S,): the probability that an episode begins in each position."""
        self._require_starts()
        return _read_only(self._mdp.starts)

    @cached_property
    def transitions(self) -> list[Matrix]:
        """A SciPy sparse (S, S) array for each action. A final position's rows are empty.

        `transitions[a][s, t]` is the probability that action `a` leads from position `s` to position `t`.
        """
        width = self.legal.shape[1]
        return [self._mdp.moves[action::width] for action in range(width)]

    def index(self, observation: Any) -> Any:
        """Find a position's row.

        Args:
            observation: One observation or a batch, in any of the game's forms.

        Returns:
            An int for one observation, and an array for a batch.

        Raises:
            UsageError: Play cannot reach the position.
        """
        if self._source.game:
            given, single = self._source.game.compact(observation), is_single(observation)
        else:
            given, single = np.atleast_1d(observation), np.ndim(observation) == 0
            if given.ndim != 1 or (given.dtype.kind not in "iu" and len(given)):
                raise invalid("a state", observation, "an integer, or a list of them")
            given = given.astype(np.int64)
        rows = self._positions.find(given).astype(np.int64)
        if len(missing := given[rows == MISSING]):
            raise UsageError(
                f"play cannot reach the observation {missing[0].tolist()} from the starts of this "
                f"{self._source.id}, so its table has no row for it"
            )
        return rows.item() if single else rows

    def optimal_q(self, gamma: float = 1) -> Array:
        """Find the best expected return after each action, its own reward included, with no step limit.

        Args:
            gamma: The discount, from 0 to 1.

        Returns:
            An (S, A) array. It is 0 in a final position, and `-inf` where every policy would pay for ever.

        Raises:
            UsageError: There is no discount, and play can gain reward for ever.
        """
        gamma = fraction("gamma", gamma)
        return self._mdp.action_values(optimal_values(self._mdp, gamma), gamma)

    def policy_q(self, policy: Any, gamma: float = 1) -> Array:
        """Find the expected return of taking each action and then following a policy, with no step limit.

        Args:
            policy: A policy, or an (S, A) array of probabilities.
            gamma: The discount, from 0 to 1.

        Returns:
            An (S, A) array. With no discount it is `-inf` where the policy may pay for ever, `inf` where it
            may gain for ever, and NaN where the sum has no limit.

        Raises:
            UsageError: The policy has a memory, or its probabilities are unknown or do not sum to 1. Or it
                takes so many moves to end that floating point cannot give the values.
        """
        gamma, mdp = fraction("gamma", gamma), self._mdp
        chances, playing = np.zeros(mdp.legal.shape), np.flatnonzero(~mdp.terminal)
        chances[playing] = self._asking(policy)(playing)
        chain, rewards = mdp.chain(chances), np.einsum("sa,sa->s", chances, mdp.rewards)
        del chances  # a large table needs the memory
        return mdp.action_values(chain_values(chain, rewards, gamma), gamma)

    def evaluate(self, policy: Any) -> Evaluation:
        """Find a policy's exact expectations from the starts, within the env's step limit.

        Args:
            policy: A policy, or an (S, A) array of probabilities.

        Returns:
            An object with the `mean` return, the rate of `success`, the mean `length` of an episode, and
            `visits`, an (S,) array of the expected number of moves made from each position.

        Raises:
            UsageError: The policy has a memory, or its probabilities are unknown or do not sum to 1.
        """
        self._require_starts()
        return evaluate(self._mdp, self._asking(policy))

    def _require_starts(self) -> None:
        if isinstance(self._positions, ToyText) and not self._positions.knows_starts:
            raise UsageError(
                f"{self._source.id} starts in several states, and does not say how likely each is; "
                "give it an initial_state_distrib, as Gymnasium's toy-text envs have"
            )

    def _observations(self, rows: Any) -> Array:
        positions = self._positions
        return (positions.states if isinstance(positions, ToyText) else positions.rows)[rows].astype(np.int64)

    def _asking(self, policy: Any) -> Callable[[Array], Array]:
        """A function from rows to the policy's probabilities in them."""
        if isinstance(policy, list | tuple) or hasattr(policy, "__array__"):
            return self._checked_array(policy).__getitem__
        player = resolve(policy, self._source)
        size = _PICTURES_AT_ONCE if player.encoding.startswith(PICTURES) else _ROWS_AT_ONCE
        may_vary = player.is_users_own and not introspection.is_stock_model(player.policy)

        def ask(rows: Array) -> Array:
            chances = np.empty((len(rows), self.legal.shape[1]))
            with progress(f"Asking {player.name}", len(rows), shown=len(rows) > size) as bar:
                for first in range(0, len(rows), size):
                    chances[first : first + size] = self._answers(player, rows[first : first + size])
                    bar.update(first + size)
            if may_vary and len(rows):
                self._require_repeatable(player, rows, chances)
            return normalized(f"the probabilities of {player.name}", chances)

        return ask

    def _answers(self, player: Player, rows: Array) -> Array:
        return action_probabilities(self._source, player, self._observations(rows), self.legal[rows])

    def _require_repeatable(self, player: Player, rows: Array, chances: Array) -> None:
        """A function that draws its actions would otherwise pass for one that always makes its first draw."""
        again = np.linspace(len(rows) - 1, 0, min(_ROWS_ASKED_TWICE, 4 * len(rows))).astype(np.int64)
        if not np.allclose(self._answers(player, rows[again]), chances[again], atol=1e-4):
            raise UsageError(
                f"{player.name} gave different actions in the same position; give its probabilities as an "
                "(S, A) array, or use compare for it"
            )

    def _checked_array(self, policy: Any) -> Array:
        allowed = f"one policy, or an array of probabilities with the shape {self.legal.shape}"
        try:
            chances = np.array(policy.detach().cpu().numpy() if hasattr(policy, "detach") else policy, float)
        except (TypeError, ValueError):
            raise invalid("policy", policy, allowed) from None
        if chances.shape != self.legal.shape:
            raise UsageError(f"policy must be {allowed}, got the shape {chances.shape}")
        chances[~self.terminal] = normalized("a position's probabilities", chances[~self.terminal])
        return chances


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
