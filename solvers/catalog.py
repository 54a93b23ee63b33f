"""Finding a game's solvers. They are registered with it, weakest first."""

import inspect
import os
from collections.abc import Mapping, Sequence
from typing import Any, cast

from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.envs.sources.source import EnvSource, game_or_source, make_source
from pargym.envs.sources.wrappers import step_limits
from pargym.errors import ArgumentError, UsageError, invalid
from pargym.listing.tabulating import require_table
from pargym.registry import registration
from pargym.solvers.base import ExactSolver, Random, Solver
from pargym.solvers.env_solvers import EnvSolver, RandomActions
from pargym.solvers.estimating import EstimatingSolver
from pargym.solvers.from_table import OptimalFromRules, TableOptimal

ENV_SOLVERS: dict[str, type[EnvSolver]] = {solver.name: solver for solver in (RandomActions, TableOptimal)}


def list_solvers(env: Any, *, env_kwargs: Mapping[str, Any] | None = None, extra: bool = False) -> list[str]:
    """Name the solvers that apply to a game with its options.

    Args:
        env: An id, an Env, a VectorEnv, a VecEnv or a table.
        env_kwargs: The game's options, with an id.
        extra: Whether to add the extra solvers. These are never par, and play only when they are named.

    Returns:
        The names, from `"random"` up to par, and then any extra ones.

    Raises:
        UsageError: The game or one of its options is unknown.
    """
    if isinstance(game := game_or_source(env, env_kwargs), EnvSource):
        if game.table is None:
            raise ArgumentError(f"expected a pargym env or a table, got {game.id}; pargym.tabulate makes one")
        return list(ENV_SOLVERS)
    solvers = ladder(game) | (extras(game) if extra else {})
    return [name for name, solver in solvers.items() if solver.why_unsupported(game) is None]


def make_solver(
    name: str,
    env: Any,
    *,
    seed: int | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Any:
    """Make one of a game's solvers. It has Stable-Baselines3's `predict`.

    Args:
        name: One of the names that `list_solvers(env, extra=True)` gives.
        env: An id, an Env, a VectorEnv or a VecEnv. It may also be a table, or any other Gymnasium env.
            Those have `"random"` and `"optimal"`, which carries its row and step in `predict`'s `state`.
        seed: Seeds a solver that draws random numbers.
        env_kwargs: The game's options, with an id.
        **settings: The solver's own, such as `depth` for `"expectimax"`.

    Returns:
        The solver.

    Raises:
        UsageError: The game has no such solver, it does not apply with these options, or a setting is wrong.
    """
    if isinstance(game := game_or_source(env, env_kwargs), EnvSource):
        return make_env_solver(name, game, seed, **settings)
    if (solver := _class_of(name, game)) is OptimalFromRules:
        game = game.replace(max_steps=_step_limit(env, env_kwargs, game))
    problem = f"{game.id} has no solver {name!r}" if solver is None else solver.why_unsupported(game)
    if solver is None or problem:
        raise UsageError(f"{problem}; choose from {', '.join(list_solvers(game, extra=True))}")
    known = [key for key in inspect.signature(solver).parameters if key not in ("game", "seed")]
    for key in settings.keys() - known:
        raise ArgumentError(f"{name} has no setting {key!r}; it takes {', '.join(known) or 'none'}")
    return solver(game, seed, **settings)


def make_env_solver(name: str, source: EnvSource, seed: int | None = None, **settings: Any) -> EnvSolver:
    """Naming `optimal` gives the source its table, if it has none."""
    if name not in ENV_SOLVERS:
        raise UsageError(f"{source.id} has no solver {name!r}; choose from {', '.join(ENV_SOLVERS)}")
    for key in settings:
        raise ArgumentError(f"{name} has no setting {key!r}; it takes none")
    if name == TableOptimal.name:
        require_table(source)
    return ENV_SOLVERS[name](source, seed)


def ladder(game: Game) -> dict[str, type[Solver[Any]]]:
    """The solvers that may be par, whether or not they apply with the game's options."""
    entry = registration(game.id)
    if not (solvers := entry.parts("solvers")):
        is_taken = OptimalFromRules.name in _by_name(game, entry.parts("extra_solvers"))
        solvers = [] if is_taken else [OptimalFromRules]
    return _by_name(game, (Random, *solvers))


def has_own_solvers(game: Game) -> bool:
    return OptimalFromRules not in ladder(game).values()


def extras(game: Game) -> dict[str, type[Solver[Any]]]:
    """The solvers that are never par, whether or not they apply with the game's options."""
    solvers = _by_name(game, registration(game.id).parts("extra_solvers"))
    for name in solvers.keys() & ladder(game):
        raise UsageError(f"{game.id} has a solver and an extra solver both named {name!r}; rename one")
    return solvers


def names_solver(text: str, game: Game) -> bool:
    """Whether a policy's name means a solver. A path that exists wins over an extra one, and no other."""
    return text in ladder(game) or (not os.path.exists(text) and text in extras(game))  # noqa: PTH110


def par_name(game: Game) -> str | None:
    """The strongest solver that applies, unless that is `random`."""
    strongest = list_solvers(game)[-1]
    return None if strongest == Random.name else strongest


def exact_name(game: Game) -> str | None:
    """An exact solver that applies. Where two do, they agree, and the first is the cheaper."""
    return next((name for name in list_solvers(game) if issubclass(ladder(game)[name], ExactSolver)), None)


def judge_of(where: Game | EnvSource) -> ExactSolver[Any] | EstimatingSolver[Any] | None:
    """The solver that can tell a policy's mistakes: an exact one if any applies, or one that estimates."""
    if (name := exact_name(game := make_game(where))) is not None:
        return cast(ExactSolver[Any], make_solver(name, where))
    for solver in (ladder(game) | extras(game)).values():
        if issubclass(solver, EstimatingSolver) and solver.why_unsupported(game) is None:
            return solver.as_judge(game)
    return None


def is_quick(name: str, game: Game) -> bool:
    solver = _class_of(name, game)
    return solver is not None and solver.is_quick(game)


def _step_limit(env: Any, env_kwargs: Mapping[str, Any] | None, game: Game) -> int | None:
    """The game's own, unless what is around it has a lower one."""
    if isinstance(env, EnvSource):
        return env.step_limit
    if isinstance(env, str | Game):
        return game.max_steps
    if callable(env) or hasattr(env, "_source"):
        return make_source(env, env_kwargs).step_limit
    return min(filter(None, [game.max_steps, *step_limits(env)]), default=None)


def _class_of(name: str, game: Game) -> type[Solver[Any]] | None:
    return ladder(game).get(name) or extras(game).get(name)


def _by_name(game: Game, solvers: Sequence[Any]) -> dict[str, type[Solver[Any]]]:
    for solver in solvers:
        if not (isinstance(solver, type) and issubclass(solver, Solver) and hasattr(solver, "name")):
            raise invalid(f"a solver of {game.id}", solver, "a subclass of Solver that has a name")
    return {solver.name: solver for solver in solvers}
