"""The starts that a user gives for some episodes, checked before any is played."""

from collections.abc import Mapping
from typing import Any

from pargym.envs.batch import Batch
from pargym.envs.engine import TERMINATED
from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError, invalid


def parse_positions(source: EnvSource, given: Mapping[str, Any]) -> list[Any]:
    """Reset options, each under the name that an error calls it. A game's become a `Position`."""
    if source.game is None:
        for what, options in given.items():
            if not isinstance(options, Mapping):
                raise invalid(what, options, "a dict, as reset(options=) takes")
        return list(given.values())
    trial = Batch(source.game.replace(observation="compact"), 1, num_threads=1)
    key, positions = source.game.position_key, []
    for what, options in given.items():
        if not isinstance(options, Mapping) or set(options) != {key}:
            raise invalid(what, options, f'a dict with the key "{key}", as reset(options=) takes')
        try:
            positions.append(trial.game.parse_position(options[key]))
            if trial.restore(0, positions[-1], 0, 0).flags[TERMINATED, 0]:
                raise UsageError("the game is already over there")
        except UsageError as error:
            raise UsageError(f"{what}: {error}") from None
    return positions
