"""Finding a game's solvers. They are registered with it, weakest first."""

import inspect
from collections.abc import Mapping
from typing import Any

from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.errors import ArgumentError, UsageError, refusal
from pargym.registry import registration
from pargym.solvers.base import ExactSolver, Random, Solver


def list_solvers(env: Any, *, env_kwargs: Mapping[str, Any] | None = None) -> list[str]:
    """The solvers that apply to an Env, a VectorEnv, a VecEnv or an id, weakest first."""
    game = make_game(env, env_kwargs)
    return [name for name, solver in ladder(game).items() if solver.why_unsupported(game) is None]


def make_solver(
    name: str,
    env: Any,
    *,
    seed: int | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Solver[Any]:
    """A solver for an Env, a VectorEnv, a VecEnv or an id. `seed` seeds those that sample."""
    game = make_game(env, env_kwargs)
    solver = ladder(game).get(name)
    problem = f"{game.id} has no solver {name!r}" if solver is None else solver.why_unsupported(game)
    if solver is None or problem:
        raise UsageError(f"{problem}; choose from {', '.join(list_solvers(game))}")
    known = [key for key in inspect.signature(solver).parameters if key not in ("game", "seed")]
    for key in settings.keys() - known:
        raise ArgumentError(f"{name} has no setting {key!r}; it takes {', '.join(known) or 'none'}")
    return solver(game, seed, **settings)


def ladder(game: Game) -> dict[str, type[Solver[Any]]]:
    """All the game's solvers, whether or not they apply with its options."""
    solvers = (Random, *registration(game.id).parts("solvers"))
    for solver in solvers:
        if not (isinstance(solver, type) and issubclass(solver, Solver) and hasattr(solver, "name")):
            raise refusal(f"a solver of {game.id}", solver, "a subclass of Solver that has a name")
    return {solver.name: solver for solver in solvers}


def par_name(game: Game) -> str | None:
    """The strongest solver that applies, unless that is `random`."""
    strongest = list_solvers(game)[-1]
    return None if strongest == Random.name else strongest


def exact_name(game: Game) -> str | None:
    """An exact solver that applies. Where two do, they agree, and the first is the cheaper."""
    return next((name for name in list_solvers(game) if issubclass(ladder(game)[name], ExactSolver)), None)


def is_quick(name: str, game: Game) -> bool:
    return ladder(game)[name].is_quick(game)
