"""Hanoi with numbered states and a transition table, like Gymnasium's toy-text envs."""

from typing import Any

import gymnasium as gym
import numpy as np

from pargym.envs.batch import Batch
from pargym.envs.engine import LOOK, TERMINATED
from pargym.envs.hanoi.game import Hanoi
from pargym.errors import ArgumentError, UsageError, integer
from pargym.types import Array

MAX_STATES = 2**16

Transition = tuple[float, int, float, bool]  # probability, next state, reward, terminated


class Tabular(gym.ObservationWrapper[int, Any, Array], gym.utils.RecordConstructorArgs):
    """Wrap Hanoi so that it has numbered states and a transition table, as Gymnasium's toy-text envs do.

    A state's number has the disks' pegs as its digits, the smallest disk's lowest. So the starting tower is
    state 0. The goal is the last state, which leads only to itself and pays 0.

    Args:
        env: A single `Hanoi-v0` env, with up to 65,536 positions.

    Attributes:
        P: `P[state][action]` is a list of (probability, next state, reward, terminated).

    Raises:
        UsageError: The env is not Hanoi, or has too many positions.
    """

    def __init__(self, env: gym.Env[Array, Any]) -> None:
        game = getattr(getattr(env, "unwrapped", None), "game", None)
        if not isinstance(env, gym.Env) or not isinstance(game, Hanoi):
            raise ArgumentError(f"Tabular wraps a single env from gym.make('Hanoi-v0'), got {env!r}")
        self._game, self._states = game, game.pegs**game.disks
        if self._states > MAX_STATES:
            raise UsageError(
                f"Tabular holds up to {MAX_STATES:,} states, and disks={game.disks} on pegs={game.pegs} "
                f"make {self._states:,}; use fewer"
            )
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.ObservationWrapper.__init__(self, env)
        self._digit_values = game.pegs ** np.arange(game.disks)
        self.observation_space = gym.spaces.Discrete(self._states)  # type: ignore[assignment]
        self.P = self._transitions()
        env.unwrapped.P = self.P  # type: ignore[attr-defined]  # where code for the toy-text envs looks

    def observation(self, observation: Array) -> int:
        """Number a position.

        Args:
            observation: One observation of the wrapped env, in any encoding.

        Returns:
            The state's number.
        """
        return (self._game.compact(observation) @ self._digit_values).item()

    def decode(self, state: int) -> Array:
        """Turn a state's number back into a position.

        Args:
            state: The number.

        Returns:
            The compact observation, which solvers take, and `reset` too as its option `pegs`.
        """
        return self._pegs(integer("state", state, 0, self._states - 1))

    def _pegs(self, states: int | Array) -> Array:
        return np.asarray(states)[..., None] // self._digit_values % self._game.pegs

    def _transitions(self) -> dict[int, dict[int, list[Transition]]]:
        """Plays every action in every state, in one batch of the real env."""
        batch = Batch(self._game.replace(observation="compact"), self._states)
        positions = self._pegs(np.arange(self._states))
        table: dict[int, dict[int, list[Transition]]] = {state: {} for state in range(self._states)}
        for action in range(self._game.n_actions):
            batch.cells[:] = positions
            solved = batch.run(np.full(self._states, LOOK)).flags[TERMINATED]
            outputs = batch.run(np.where(solved, LOOK, action))
            columns = outputs.compact @ self._digit_values, outputs.rewards, outputs.flags[TERMINATED]
            outcomes = zip(*(column.tolist() for column in columns), strict=True)
            for state, (after, reward, terminated) in enumerate(outcomes):
                table[state][action] = [(1.0, after, reward, terminated)]
        return table
