"""`Table`: a whole env as arrays, and the true values of any policy in it."""

import reprlib
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from pargym.envs.encoding import is_single
from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError, fraction, one_of
from pargym.evaluation.tables import as_envs
from pargym.evaluation.tables.asking import TablePolicy, table_policy
from pargym.evaluation.tables.by_observation import by_observation
from pargym.evaluation.tables.evaluation import Evaluation
from pargym.evaluation.tables.references import References
from pargym.evaluation.tables.summary.page import Summary
from pargym.files import PathLike
from pargym.policies.lookups.rows import marked_by_rows
from pargym.tabular.arrays import model_from_arrays, to_arrays
from pargym.tabular.mdp import Matrix, Objective
from pargym.tabular.numbering import MISSING
from pargym.tabular.observations import CompactObservations
from pargym.tabular.solving.expectations import policy_action_values
from pargym.tabular.solving.value_iteration import optimal_values
from pargym.tabular.storage import load_model, save_model
from pargym.types import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from stable_baselines3.common.vec_env import VecEnv


class Table:
    """An env with S positions and A actions as arrays. `len(table)` is S.

    `tabulate`, `Table.from_arrays` and `Table.load` each make one. Each position has a row, and `index` finds
    it. A position is what a player can know, so several may show the same observation. The arrays that are
    attributes are read-only.

    A policy is anything that `compare` takes, a dict or an integer array of actions by observation, or an
    (S, A) array of probabilities. Where observations are `Discrete`, that may have a row for each of those
    instead. A policy that draws its actions is
    evaluated by their probabilities. One whose answer depends on what it saw before is refused.

    Attributes:
        terminal: (S,): whether the game is over in each position.
        legal: (S, A): the action masks. They are all true in a final position.
        rewards: (S, A): each move's expected reward. It is 0 in a final position, and NaN for a move that
            was not listed: one past the step limit in a table that was cut there, or a masked one that fails.
        starts: (S,): the probability that an episode begins in each position.
        hidden: Whether a player can be unsure of the env's state, as of the dealer's card in Blackjack.
    """

    def __init__(self, source: EnvSource) -> None:
        assert source.table is not None
        self._source, self._model, self._rows = source, source.table, source.table.rows
        self._references: dict[Objective, References] = {}
        mdp, self.hidden = self._rows.mdp, self._rows.hidden
        self.terminal, self.legal = self._public(mdp.terminal), self._public(mdp.legal)
        self.rewards, self.starts = self._public(mdp.rewards), self._public(mdp.starts)

    @classmethod
    def from_arrays(
        cls,
        transitions: Any,
        rewards: Any = None,
        *,
        starts: Any = None,
        terminal: Any = None,
        legal: Any = None,
        max_steps: int | None = None,
    ) -> "Table":
        """Make the table of an MDP from its arrays. Its rows and observations are the states 0 to S-1.

        Args:
            transitions: A list of A NumPy or SciPy matrices of S by S, one array of (A, S, S) or (S, A, S),
                or toy-text's `P`. In `P`, `done` ends that one transition.
            rewards: An (S, A) array, or a reward for each transition in the form of `transitions`. `P` holds
                its own.
            starts: (S,) probabilities, or one state. By default all states that are not final are alike.
            terminal: (S,) booleans, or a list of the final states. By default a state is final if every legal
                action stays there with the reward 0.
            legal: (S, A) booleans. An illegal action, like a final state, may have a row of zeros.
            max_steps: A step limit.

        Returns:
            The table.

        Raises:
            UsageError: A shape is wrong or ambiguous, a row does not sum to 1, or a number is not finite.

        Example:
            >>> stay, leave = np.eye(2), np.array([[0, 1], [0, 1]])
            >>> table = pargym.Table.from_arrays([stay, leave], [[1, 5], [0, 0]])
            >>> round(table.evaluate("optimal", gamma=0.9).mean, 6)
            10.0
        """
        return cls(EnvSource.of(model_from_arrays(transitions, rewards, starts, terminal, legal, max_steps)))

    @classmethod
    def load(cls, path: PathLike) -> "Table":
        """Read a table that `save` wrote. It needs none of the env's code, and runs no code from the file.

        Args:
            path: The file.

        Returns:
            The table.

        Raises:
            UsageError: The file is missing or damaged, or a newer pargym wrote it.
        """
        return cls(EnvSource.of(load_model(path)))

    def save(self, path: PathLike) -> None:
        """Write the table to one file, such as `maze.npz`. If that fails, an earlier file stays whole.

        Args:
            path: The file.

        Raises:
            UsageError: It is the table of a pargym game, which is quickly listed again.
        """
        save_model(self._model, path)

    def to_arrays(self) -> tuple[list[Matrix], Array]:
        """Give the MDP as pymdptoolbox and `from_arrays` take it, without the starts and the step limit.

        Every row sums to 1: a final position leads to itself, and an illegal action copies a legal one.
        Where toy-text's `P` ends a transition in a state that is not final, a final one is added for that.

        Returns:
            A SciPy sparse (S, S) matrix for each action, and the (S, A) rewards.

        Raises:
            UsageError: The table was cut at its step limit.
        """
        self._model.require_listed(Objective())
        return to_arrays(self._rows.mdp)

    def make(self) -> gym.Env[Any, Any]:
        """Make a Gymnasium env that plays the table in compiled code. A game's table gives the game itself.

        It has the original's spaces, and its chances of each start, observation, mask, reward and ending.
        A seed gives other episodes than in the original, and `info` has only the `action_mask`.

        Returns:
            The env.

        Raises:
            UsageError: The rewards have noise that is neither normal nor uniform.
        """
        return as_envs.make(self._source)

    def make_vec(
        self, num_envs: int = 1, *, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP
    ) -> VectorEnv[Any, Any, Any]:
        """Make a Gymnasium `VectorEnv` of the envs that `make` gives, which one compiled loop steps.

        Args:
            num_envs: How many envs it holds.
            autoreset_mode: Any of Gymnasium's.

        Returns:
            The batch.
        """
        return as_envs.make_vec(self._source, num_envs, autoreset_mode)

    def make_vec_env(self, n_envs: int = 1, *, seed: int | None = None) -> "VecEnv":
        """Make the same batch for Stable-Baselines3, monitored, and with masks for `MaskablePPO`.

        Args:
            n_envs: How many envs it holds.
            seed: Env i plays `seed + i` from its first `reset`.

        Returns:
            A `VecEnv`.
        """
        return as_envs.make_vec_env(self._source, n_envs, seed)

    def __len__(self) -> int:
        return self._model.size or len(self._rows.shown)

    def __repr__(self) -> str:
        return f"<table of {self._model.name}: {len(self):,} positions, {self.legal.shape[1]} actions>"

    @cached_property
    def observations(self) -> Array:
        """Each position's observation, compact in a game. Dicts and ragged tuples are held as objects."""
        return self._public(self._model.observations.stacked()[self._rows.shown])

    @cached_property
    def actions(self) -> Array:
        """Each column's action. A compound one, such as a `MultiDiscrete`'s, is a row of its parts."""
        actions = np.array(self._model.actions.each(np.arange(self.legal.shape[1])))
        actions.flags.writeable = False
        return actions

    @cached_property
    def transitions(self) -> list[Matrix]:
        """A SciPy sparse (S, S) array for each action. A final position's rows are empty.

        `transitions[a][s, t]` is the probability that action `a` leads from position `s` to position `t`.
        Where toy-text's `P` ends a transition in a state that is not final, the row falls short of 1 by that.
        """
        width, size = self.legal.shape[1], len(self)
        matrices = [self._rows.mdp.moves[column::width] for column in range(width)]
        return matrices if size == len(self._rows.shown) else [each[:size, :size] for each in matrices]

    def index(self, observation: Any) -> Any:
        """Find a position's row.

        Args:
            observation: One observation or a batch, in any of the game's forms.

        Returns:
            An int for one observation, and an array for a batch.

        Raises:
            UsageError: Play cannot reach the position, or several that are in play show the observation.
        """
        observations = self._model.observations
        if not isinstance(observations, CompactObservations):
            batch = observations.unbatched(observation)
            return self._row(observation) if batch is None else np.array([*map(self._row, batch)], np.int64)
        assert self._source.game
        given = self._source.game.compact(observation)
        rows = observations.numbering.find(given).astype(np.int64)
        if len(missing := given[rows == MISSING]):
            raise self._unreachable(missing[0].tolist())
        return rows.item() if is_single(observation) else rows

    def optimal_q(self, gamma: float = 1, *, by: str = "row") -> Array:
        """Find the best expected return after each action, its own reward included.

        A step limit that only truncates is left out. One that terminates stays, and each position is then
        valued at the first step at which play can reach it.

        Args:
            gamma: The discount, from 0 to 1.
            by: With `"observation"`, the array is shaped as a learner's Q-table is: an axis for each integer
                of the observation, and one for the actions. It has NaN where play never comes.

        Returns:
            An (S, A) array. It is 0 in a final position, and `-inf` where every policy would pay for ever.

        Raises:
            UsageError: There is no discount, and play can gain reward for ever. Or the table was cut at the
                step limit. Or `by="observation"`, and one observation has several values.
        """
        objective, mdp = self._objective_of_values(gamma, by), self._rows.mdp
        if objective.horizon is None:
            values = optimal_values(mdp if self._source.game else mdp.only_legal(), objective.gamma)
            return self._shaped(mdp.action_values(values, objective.gamma), by)
        found, steps = np.zeros(mdp.legal.shape), self._rows.earliest_steps
        rows = np.flatnonzero(steps < objective.horizon)
        found[rows] = self._model.optimum(objective).at(rows, steps[rows])[0]
        return self._shaped(found, by)

    def policy_q(self, policy: Any, gamma: float = 1, *, by: str = "row") -> Array:
        """Find the expected return of taking each action and then following a policy.

        The step limit counts as in `optimal_q`.

        Args:
            policy: A policy, or an (S, A) array of probabilities.
            gamma: The discount, from 0 to 1.
            by: As in `optimal_q`.

        Returns:
            An (S, A) array. With no discount it is `-inf` where the policy may pay for ever, `inf` where it
            may gain for ever, and NaN where the sum has no limit.

        Raises:
            UsageError: The policy has a memory, or its probabilities are unknown or do not sum to 1. Or it
                takes so many moves to end that floating point cannot give the values.
        """
        objective, mdp = self._objective_of_values(gamma, by), self._rows.mdp
        asked = table_policy(policy, self._source, objective)
        if asked.is_optimum and objective.horizon is not None:
            return self.optimal_q(gamma, by=by)
        steps = None if objective.horizon is None else self._rows.earliest_steps
        playing = ~mdp.terminal if steps is None else ~mdp.terminal & (steps < objective.horizon)
        return self._shaped(policy_action_values(mdp, objective, asked.everywhere(playing), steps), by)

    def summary(self, *, gamma: float = 1) -> None:
        """Print what one should know before training, to see whether the env is what was meant.

        It has the size, what is hidden, and the attributes that do not matter. It says what par, `random` and
        the best policies for discounts of 0.9 and 0.99 return, and where their episodes end. It shows a cycle
        that par prefers to ending, and observations outside their space. A line that cannot be computed is
        left out, with the reason.

        Args:
            gamma: As for `evaluate`.
        """
        print(Summary(self._references_for(gamma), self.optimal_q).document().as_text())

    def evaluate(self, policy: Any, *, gamma: float = 1) -> Evaluation:
        """Find a policy's exact expectations from the starts, within the env's step limit.

        Args:
            policy: A policy, or an (S, A) array of probabilities.
            gamma: A discount. Below 1, it takes the place of a step limit that only truncates.

        Returns:
            An object with the `mean` return, its `gap` to par, its `score`, the `mistakes` that lost the gap,
            the rate of `success`, the mean `length` of an episode, and `visits`, an (S,) array of the
            expected number of moves made from each position. It prints as a table.

        Raises:
            UsageError: The policy has a memory, or its probabilities are unknown or do not sum to 1. Or it
                is `"optimal"`, and no return is best.
        """
        references = self._references_for(gamma)
        return self._evaluated(table_policy(policy, self._source, references.objective), references)

    def plot(
        self,
        policy: Any = None,
        *,
        path: PathLike | None = None,
        layout: Callable[[Any], Any] | None = None,
        gamma: float = 1,
    ) -> "Figure":
        """Draw a policy: its values in colour, its action in each position, and its mistakes in red.

        Each observation is shown as it is when play first can reach it. Its value is the return that the
        policy expects from then on, within the step limit. Its mistakes' costs are for the whole episode.

        Args:
            policy: As for `evaluate`. By default it is par, with all the actions that tie for best.
            path: A .png, .pdf or .svg file to write.
            layout: A function from an observation to its (x, y), or to None to leave it out. None is needed
                for toy-text's grids, Hanoi on three pegs, observations of one or two numbers, or of three
                if one of them has at most 8 values.
            gamma: As for `evaluate`.

        Returns:
            A matplotlib figure.

        Raises:
            UsageError: The observations need a `layout`, or `evaluate` refuses the policy.
        """
        from pargym.evaluation.tables.plot import plot_policy  # matplotlib is slow to import

        references = self._references_for(gamma)
        asked = table_policy(
            references.par_solver if policy is None else policy, self._source, references.objective
        )
        return plot_policy(references, asked, self._evaluated(asked, references), layout, path)

    def _evaluated(self, policy: TablePolicy, references: References) -> Evaluation:
        return Evaluation.of(policy, policy.expectations(), references)

    def _references_for(self, gamma: Any) -> References:
        objective = self._model.objective(fraction("gamma", gamma))
        self._model.require_listed(objective)
        return self._references.setdefault(objective, References(self._source, objective))

    def _objective_of_values(self, gamma: Any, by: Any) -> Objective:
        one_of("by", by, ("row", "observation"))
        objective = Objective(fraction("gamma", gamma), self._model.final_step)
        self._model.require_listed(objective)
        return objective

    def _shaped(self, values: Array, by: str) -> Array:
        if by == "row":
            return marked_by_rows(values[: len(self)], self._model)
        return by_observation(
            values[: len(self)], self.observations, self.terminal, self._model.observation_space
        )

    def _public(self, array: Array) -> Array:
        view = array[: len(self)]
        view.flags.writeable = False
        return view

    def _row(self, observation: Any) -> int:
        rows = self._rows.showing(self._model.observations.find(observation))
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
            f"{self._model.name}, so its table has no row for it"
        )
