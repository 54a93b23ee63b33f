"""`tabulate`: a whole env as arrays, and the true values of any policy in it."""

import contextlib
import reprlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pargym.agents.policy_lookup import resolve
from pargym.envs.encoding import is_single
from pargym.envs.sources.source import EnvSource, make_source
from pargym.errors import UsageError, fraction
from pargym.evaluation.tables.asking import asking, checked_array, is_array
from pargym.evaluation.tables.evaluation import Evaluation, Yardstick, is_close
from pargym.files import PathLike
from pargym.solvers import catalog
from pargym.solvers.base import Random
from pargym.solvers.tabular.chains import chain_values
from pargym.solvers.tabular.hidden import with_beliefs
from pargym.solvers.tabular.listing import list_positions
from pargym.solvers.tabular.mdp import Matrix, Mdp
from pargym.solvers.tabular.numbering import MISSING, Numbering
from pargym.solvers.tabular.optimum import optimal_values
from pargym.solvers.tabular.plan import Plan
from pargym.solvers.tabular.tabulation import Tabulation, state_numbers, tabulate_env, unlisted_move
from pargym.solvers.tabular.visits import follow_plan, follow_policy
from pargym.types import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OPTIMAL = "optimal"


def tabulate(
    env: Any,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    state: Callable[[Any], Hashable] | None = None,
    seeds: Iterable[int] | None = None,
) -> "Table":
    """List every position that play can reach, final ones included, with all that can follow each move.

    A plain env is stepped under every outcome of its chance, which must come from `self.np_random`. The
    table is then checked against ordinary play. An env that has toy-text's `P` is read from that.

    Args:
        env: A pargym game, or any Gymnasium env with `Discrete` actions: its id, the env, or a function that
            makes it. The env object is left as it was.
        env_kwargs: The env's options.
        state: For a plain env, a function from the unwrapped env to a hashable value that stands for its
            state. By default the state is all that the env holds. The wrappers' state is added either way.
        seeds: For a plain env whose `reset` has too many outcomes to list: the starts are those of these
            seeds, equally likely.

    Returns:
        The table.

    Raises:
        UsageError: No true table can be made, and the message says why. The limit is five million positions
            for a pargym game, and 250,000 states or rows for a plain env.

    Example:
        >>> table = pargym.tabulate("Hanoi-v0")
        >>> len(table), round(table.evaluate("random").mean, 2)
        (81, -125.73)
    """
    source = make_source(env, env_kwargs)
    if source.game is None:
        if source.table is None or state is not None or seeds is not None:
            source.table = tabulate_env(source.make, source.id, state=state, seeds=seeds)
        mdp, size = source.table.mdp, source.table.size
        return Table(source, mdp if size == len(mdp.starts) else mdp.part(np.arange(size)), source.table)
    if state is not None or seeds is not None:
        raise UsageError(
            f"state and seeds are for a plain env; leave them out, since {source.id} lists itself"
        )
    if source.game.has_glimpses:
        raise UsageError("a table lists positions in full view; leave out glimpse, which changes no value")
    if changes := [name for name in source.wrapper_names() if not name.startswith("max_episode_steps")]:
        raise UsageError(
            f"a table of {source.id} comes from its rules, and would be without its {', '.join(changes)}; "
            "tabulate the game alone, or use compare for the env as it is"
        )
    if (listing := list_positions(source.game)).shows_all:
        return Table(source, replace(listing.mdp, max_steps=source.step_limit), listing.observations)
    source = with_beliefs(source, listing)
    return Table(source, source.table.mdp, source.table)


class Table:
    """An env with S positions and A actions as arrays, from `tabulate`. `len(table)` is S.

    Each position has a row, and `index` finds it. A position is what a player can know, so several may show
    the same observation. The arrays that are attributes are read-only.

    A policy is anything that `compare` takes, or an (S, A) array of probabilities. Where observations are
    `Discrete`, the array may have a row for each of those instead. `random` and an agent that samples are
    evaluated by their probabilities. A function is taken to have no memory, and is refused where something
    is hidden. A recurrent or frame-stacked policy is always refused.

    Attributes:
        terminal: (S,): whether the game is over in each position.
        legal: (S, A): the action masks. They are all true in a final position.
        rewards: (S, A): each move's expected reward. It is 0 in a final position, and NaN for a move that
            was not listed: one past the step limit in a table that was cut there, or a masked one that fails.
        hidden: Whether a player can be unsure of the env's state, as of the dealer's card in Blackjack.
    """

    def __init__(self, source: EnvSource, mdp: Mdp, positions: Numbering | Tabulation) -> None:
        self._source, self._mdp, self._positions = source, mdp, positions
        self.terminal, self.legal, self.rewards = map(_read_only, (mdp.terminal, mdp.legal, mdp.rewards))
        self.hidden = isinstance(positions, Tabulation) and positions.hidden

    def __len__(self) -> int:
        return len(self.terminal)

    def __repr__(self) -> str:
        return f"<table of {self._source.id}: {len(self):,} positions, {self.legal.shape[1]} actions>"

    @cached_property
    def observations(self) -> Array:
        """Each position's observation, compact in a game. Dicts and ragged tuples are held as objects."""
        if isinstance(self._positions, Tabulation):
            return _read_only(self._positions.observations.stacked()[self._positions.shown[: len(self)]])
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
            UsageError: Play cannot reach the position, or several that are in play show the observation.
        """
        if isinstance(self._positions, Tabulation):
            batch = self._positions.observations.unbatched(observation)
            return (
                self._row(observation) if batch is None else np.array(list(map(self._row, batch)), np.int64)
            )
        assert self._source.game
        given = self._source.game.compact(observation)
        rows = self._positions.find(given).astype(np.int64)
        if len(missing := given[rows == MISSING]):
            raise self._unreachable(missing[0].tolist())
        return rows.item() if is_single(observation) else rows

    def optimal_q(self, gamma: float = 1) -> Array:
        """Find the best expected return after each action, its own reward included, with no step limit.

        Args:
            gamma: The discount, from 0 to 1.

        Returns:
            An (S, A) array. It is 0 in a final position, and `-inf` where every policy would pay for ever.

        Raises:
            UsageError: There is no discount, and play can gain reward for ever. Or the table was cut at the
                step limit.
        """
        gamma, mdp = fraction("gamma", gamma), self._uncut()
        return mdp.action_values(optimal_values(mdp if self._source.game else mdp.only_legal(), gamma), gamma)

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
        gamma, mdp = fraction("gamma", gamma), self._uncut()
        chances, playing = np.zeros(mdp.legal.shape), np.flatnonzero(~mdp.terminal)
        if ask := self._asking(policy)[1]:
            chances[playing] = ask(playing)
        else:
            chances[playing, Plan(replace(mdp, max_steps=None)).at(playing, 0)[1]] = 1
        chain, rewards = mdp.chain(chances), (chances * mdp.rewards).sum(axis=1, where=chances > 0)
        del chances  # a large table needs the memory
        return mdp.action_values(chain_values(chain, rewards, gamma), gamma)

    def evaluate(self, policy: Any) -> Evaluation:
        """Find a policy's exact expectations from the starts, within the env's step limit.

        Args:
            policy: A policy, or an (S, A) array of probabilities.

        Returns:
            An object with the `mean` return, its `gap` to par, its `score`, the `mistakes` that lost the gap,
            the rate of `success`, the mean `length` of an episode, and `visits`, an (S,) array of the
            expected number of moves made from each position. It prints as a table.

        Raises:
            UsageError: The policy has a memory, or its probabilities are unknown or do not sum to 1.
        """
        self._require_starts()
        name, ask = self._asking(policy)
        found = follow_policy(self._mdp, ask) if ask else follow_plan(self._mdp, self._plan)
        return Evaluation.of(name, found, lambda: self._yardstick)

    def plot(
        self, policy: Any = None, *, path: PathLike | None = None, layout: Callable[[Any], Any] | None = None
    ) -> "Figure":
        """Draw a policy: its values in colour, its action in each position, and its mistakes in red.

        Each observation is shown as it is when play first can reach it. Its value is the return that the
        policy expects from then on, within the step limit. Its mistakes' costs are for the whole episode.

        Args:
            policy: As for `evaluate`. By default it is par.
            path: A .png, .pdf or .svg file to write.
            layout: A function from an observation to its (x, y), or to None to leave it out. None is needed
                for toy-text's grids, Hanoi on three pegs, observations of one or two numbers, or of three
                if one of them has at most 8 values.

        Returns:
            A matplotlib figure.

        Raises:
            UsageError: The observations need a `layout`, or `evaluate` refuses the policy.
        """
        from pargym.evaluation.tables.plot import plot_policy  # matplotlib is slow to import

        policy, rows = (self._own_par or _OPTIMAL) if policy is None else policy, self._positions
        shown = rows.shown[: len(self)] if isinstance(rows, Tabulation) else np.arange(len(self))
        (name, ask), found = self._asking(policy), self.evaluate(policy)
        return plot_policy(self._source, self._yardstick, shown, name, ask or self._plan, found, layout, path)

    @cached_property
    def _own_par(self) -> str | None:
        """A game's solver. Without one, par is the table's own best play."""
        game = self._source.game
        return catalog.par_name(game) if game and catalog.has_own_solvers(game) else None

    @cached_property
    def _plan(self) -> Plan:
        return self._positions.plan if isinstance(self._positions, Tabulation) else Plan(self._mdp)

    @cached_property
    def _yardstick(self) -> Yardstick:
        """A game's par is its solver, which knows nothing of the step limit, and so may not be the best."""
        source, limit, positions, notes = self._source, self._mdp.max_steps, self._positions, []
        name = self._own_par or _OPTIMAL
        plan, par, random = None, None, None
        try:
            if self._own_par:
                par = self.evaluate(name).mean
            best = self._plan.mean()
            if par is None or is_close(par, best):
                plan, par = self._plan, best if par is None else par
            else:
                notes.append(
                    f"Mistakes are withheld: par is the game's solver, and the best play makes {best:.4f}."
                    + " A solver does not plan for the step limit." * bool(limit)
                )
                name = "par"
        except UsageError as error:
            notes.append(f"{'The gap is' if par is None else 'Mistakes are'} withheld: {error}.")
        with contextlib.suppress(UsageError):  # it may take too long to end for a precise mean
            random = self.evaluate(Random.name).mean
        wrappers = ", ".join(source.wrapper_names())
        heading = f"{source.id}{f' with {wrappers}' * bool(wrappers)}: exact expectations"
        heading += f", within {limit:,} steps" if limit else ", with no step limit"
        if isinstance(positions, Tabulation):
            heading += (
                f", from the starts of seeds={reprlib.repr(positions.seeds)}" if positions.seeds else ""
            )
            first, names = int(source.sample.action_space.start), positions.action_names  # type: ignore[attr-defined]
        else:
            first, names = 0, list(source.game.action_names) if source.game else None
        return Yardstick(heading, self._mdp, plan, name, par, random, self._observation, first, names, notes)

    def _require_starts(self) -> None:
        if isinstance(self._positions, Tabulation) and not self._positions.knows_starts:
            raise UsageError(
                f"{self._source.id} starts in several states, and does not say how likely each is; "
                "give it an initial_state_distrib, as Gymnasium's toy-text envs have, or give tabulate state="
            )

    def _uncut(self) -> Mdp:
        if (np.isnan(self.rewards) & self.legal).any():
            raise UsageError(
                f"the table of {self._source.id} was cut at its step limit of {self._mdp.max_steps:,}, so it "
                "has no values for play with no limit; evaluate(policy) gives exact figures within the limit"
            )
        return self._mdp

    def _row(self, observation: Any) -> int:
        assert isinstance(self._positions, Tabulation)
        rows = self._positions.rows_showing(observation)
        if not len(rows := rows[rows < len(self)]):
            raise self._unreachable(observation)
        if len(playing := rows[~self.terminal[rows]]) > 1:
            raise UsageError(
                f"the observation {reprlib.repr(observation)} has several rows, which differ in what came "
                f"before it; choose among {reprlib.repr(playing.tolist())}"
            )
        return int(playing[0] if len(playing) else rows[0])

    def _unreachable(self, observation: Any) -> UsageError:
        return UsageError(
            f"play cannot reach the observation {reprlib.repr(observation)} from the starts of this "
            f"{self._source.id}, so its table has no row for it"
        )

    def _observation(self, row: int) -> Any:
        if isinstance(self._positions, Tabulation):
            return self._positions.observation(row)
        return self._observations(row)

    def _observations(self, rows: Any) -> Array:
        """As a policy is asked about them."""
        if isinstance(self._positions, Tabulation):
            return np.fromiter(map(self._positions.observation, rows), object, len(rows))
        return self._positions.rows[rows].astype(np.int64)

    def _asking(self, policy: Any) -> tuple[str, Callable[[Array], Array] | None]:
        """The policy's name, and a function from rows to its probabilities. None is a plain env's par."""
        source = self._source
        ask: Callable[[Array], Array]
        if isinstance(policy, str) and policy == _OPTIMAL and not self._own_par:
            return _OPTIMAL, None
        if is_array(policy):
            space: Any = None if source.game else source.sample.observation_space
            states = None if source.game else state_numbers(self.observations, self.terminal, space)
            name, ask = "array", checked_array(policy, self._mdp, states, space).__getitem__
        else:
            player = resolve(policy, source)
            if player.solver and player.solver.name == _OPTIMAL and not self._own_par:
                if getattr(player.solver, "table", source.table) is not source.table:
                    raise UsageError(
                        'this optimal plays by another table; give "optimal", or use compare for it'
                    )
                return _OPTIMAL, None
            if self.hidden and player.is_plain_function:
                raise UsageError(
                    f"{source.id} hides part of its state, and a function may remember what it saw; give "
                    "pargym.greedy(values) or an array of probabilities, or use compare for it"
                )
            name, ask = player.name, asking(source, player, self._observations, self.legal)

        def listed(rows: Array) -> Array:
            chances = ask(rows)
            if np.isnan(self.rewards[rows][chances > 0]).any():
                raise unlisted_move(source.id)
            return chances

        return name, listed


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
