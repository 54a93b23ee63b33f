"""Finding a game's solvers. Each game's module here has a `LADDER` of them, weakest first."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pargym.envs.game import Game
from pargym.errors import UsageError
from pargym.registry import make_game
from pargym.solvers.base import ExactSolver, Random, Solver


def list_solvers(env: Any, *, env_kwargs: Mapping[str, Any] | None = None) -> list[str]:
    """The solvers that apply to an Env, a VectorEnv, a VecEnv or an id, weakest first."""
    game = make_game(env, env_kwargs)
    return [name for name, solver in ladder(game).items() if solver.obstacle(game) is None]


def make_solver(
    name: str,
    env: Any,
    *,
    seed: int | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Any:
    """A solver for an Env, a VectorEnv, a VecEnv or an id. `seed` seeds those that sample."""
    game = make_game(env, env_kwargs)
    solver = ladder(game).get(name)
    problem = f"{game.id} has no solver {name!r}" if solver is None else solver.obstacle(game)
    if solver is None or problem:
        raise UsageError(f"{problem}; choose from {', '.join(list_solvers(game))}")
    known = [key for key in inspect.signature(solver).parameters if key not in ("game", "seed")]
    for key in settings.keys() - known:
        raise TypeError(f"{name} has no setting {key!r}; it takes {', '.join(known) or 'none'}")
    return solver(game, seed, **settings)


def ladder(game: Game) -> dict[str, type[Solver[Any]]]:
    """All the game's solvers, whether or not they apply with its options."""
    module = import_module(f"pargym.solvers.{game.folder}")
    return {solver.name: solver for solver in (Random, *module.LADDER)}


def par_name(game: Game) -> str | None:
    """The strongest solver that applies, unless that is `random`."""
    strongest = list_solvers(game)[-1]
    return None if strongest == Random.name else strongest


def exact_name(game: Game) -> str | None:
    """An exact solver that applies. Where two do, they agree, and the first is the cheaper."""
    return next((name for name in list_solvers(game) if issubclass(ladder(game)[name], ExactSolver)), None)


def is_quick(name: str, game: Game) -> bool:
    return ladder(game)[name].is_quick(game)
