"""A solver as a player."""

from typing import Any

from pargym.policies.player import Player, StepContext
from pargym.solvers.base import Random
from pargym.solvers.env_solvers import EnvSolver


class SolverPlayer(Player):
    """It reads the env beneath all wrappers, and draws only from the seeds."""

    @classmethod
    def of(cls, solver: Any) -> "SolverPlayer":
        return cls(solver.label, solver, command_name=solver.label)

    @property
    def solver(self) -> Any:
        return self.policy

    @property
    def samples(self) -> bool:
        return self.policy.samples

    @property
    def is_users_own(self) -> bool:
        return False

    def act(self, now: StepContext) -> Any:
        solver, rows = self.policy, now.live
        noise = now.noise(rows) if solver.samples else now.seeds[:0]
        if isinstance(solver, EnvSolver):
            return solver.choose(now.states(rows), now.masks(rows), noise)
        if isinstance(solver, Random) and solver.sees_less_than_the_position:
            return solver.among(now.masks(rows), noise)  # type: ignore[arg-type]
        return solver.at_step(now.step).choose(now.states(rows), noise)
