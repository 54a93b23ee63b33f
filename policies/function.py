"""A function from one observation to an action."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.policies.player import Player, StepContext, row_of


@dataclass(frozen=True, eq=False, kw_only=True)
class FunctionPlayer(Player):
    """It may remember, so it plays one episode at a time."""

    told_seed: Callable[[int], int] = int  # what `info["seed"]` is, for an episode's own seed

    is_plain_function = True

    def act(self, now: StepContext) -> Any:
        actions = list(map(self.asking(now), now.live.tolist()))
        return np.array(actions, np.int64) if isinstance(now.action_space, spaces.Discrete) else actions

    def asking(self, now: StepContext) -> Callable[[int], Any]:
        """A function from a row to its action. It runs at every step, so all else is settled here."""
        function, space, wants_info = self.policy, now.action_space, "info" in self.parameters
        valid = range(space.start, space.start + space.n) if isinstance(space, spaces.Discrete) else ()
        is_raw = self.normalize is None and not self.frame_stack
        observe = now.observation if is_raw else lambda row: row_of(self.observed(now, np.array([row])), 0)

        def ask(row: int) -> Any:
            observation = observe(row)
            try:
                if wants_info:
                    info = now.info(row) | {"step": now.step, "seed": self.told_seed(now.seeds.item(row))}
                    action = function(observation, info=info)
                else:
                    action = function(observation)
            except Exception as error:
                advice = "; for a network that gives action values, give pargym.greedy(network)"
                what = f"raised {type(error).__name__}: {error}{advice * hasattr(function, 'forward')}"
                raise self.failure(now, row, what) from error
            number = int(action) if type(action) is np.int64 else action
            return number if type(number) is int and number in valid else self.checked(now, row, action)

        return ask
