"""Running all the checks on one game."""

import operator
import traceback
from collections.abc import Mapping
from concurrent.futures import BrokenExecutor
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from pargym.envs.lookup import make_game
from pargym.errors import UsageError
from pargym.evaluation.conformance import interfaces, rules, solvers
from pargym.evaluation.conformance.random_play import ConformanceError, RandomPlay
from pargym.pickling import Packed
from pargym.registry import with_games

# A group means little while an earlier one fails.
GROUPS = rules.CHECKS, interfaces.CHECKS, solvers.CHECKS

_OUT_OF_BOUNDS = (
    "compiled code read or wrote outside an array. Look at the indices in the rules, and check that "
    "is_valid refuses what they cannot handle"
)


def check_game(id: str, *, env_kwargs: Mapping[str, Any] | None = None) -> None:
    """Run the checks that pargym's own games pass, on a game's rules, interfaces, view and solvers.

    Compiled code normally checks no array bounds. These checks run in another process, where it does. So
    the first call compiles the game again, which takes some seconds.

    Args:
        id: The id of a registered game.
        env_kwargs: The options to check it with.

    Raises:
        AssertionError: A check failed. The message has a line for each. It is also a `UsageError`.
    """
    game = make_game(id, env_kwargs)
    with ProcessPoolExecutor(1, env={"NUMBA_BOUNDSCHECK": "1"}) as pool:
        try:
            problems = pool.submit(
                operator.call, Packed(with_games(problems_of)), game.id, game.options()
            ).result()
        except BrokenExecutor as error:
            raise ConformanceError(f"{game.id} crashed the process that was checking it") from error
    if problems:
        raise ConformanceError("\n- ".join([f"{game.id} does not pass:", *problems]))


def problems_of(id: str, env_kwargs: Mapping[str, Any]) -> list[str]:
    """A line for each check that fails, in the first group that has any."""
    sample = RandomPlay(make_game(id, env_kwargs))
    for group in GROUPS:
        problems: dict[str, str] = {}
        for check in group:
            try:
                check(sample)
            except Exception as error:  # whatever the user's code raises is a finding
                problems.setdefault(_described(error), check.__name__)
        if problems:
            return [f"{problem} ({name})" for problem, name in problems.items()]
    return []


def _described(error: Exception) -> str:
    if isinstance(error, UsageError):
        return str(error)
    if isinstance(error, IndexError) and str(error) == "index is out of bounds":
        return _OUT_OF_BOUNDS
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {place.filename}, line {place.lineno}: {error}"
