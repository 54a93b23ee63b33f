"""A table's action values in the shape of a learner's Q-table."""

import math
from typing import Any

import numpy as np

from pargym.errors import UsageError
from pargym.policies.lookups.keys import observation_axes
from pargym.types import Array

_MOST_ENTRIES = 100_000_000


def by_observation(values: Array, observations: Array, terminal: Array, space: Any) -> Array:
    """Each axis counts from its space's `start`. A final observation has 0, and one never reached NaN."""
    if (axes := observation_axes(space)) is None or observations.dtype.kind not in "biu":
        raise UsageError(
            f'by="observation" needs observations that are an integer or a tuple of them, and not {space}; '
            "leave it out, and find a row with table.index(observation)"
        )
    firsts, sizes = zip(*axes, strict=True)
    if math.prod(sizes) * values.shape[1] > _MOST_ENTRIES:
        raise UsageError(
            f"an array by observation would have the shape {(*sizes, values.shape[1])}, which is too large; "
            "leave by= out, and find a row with table.index(observation)"
        )
    places = observations.reshape(len(observations), -1).astype(np.int64) - firsts
    is_inside = ((places >= 0) & (places < sizes)).all(axis=1)
    for row in np.flatnonzero(~is_inside & ~terminal):
        raise UsageError(f"the observation {observations[row].tolist()} is outside the env's space, {space}")

    shaped = np.full((*sizes, values.shape[1]), np.nan)
    shaped[tuple(places[is_inside & terminal].T)] = 0
    playing = np.flatnonzero(~terminal)
    shaped[tuple(places[playing].T)] = values[playing]
    agrees = np.isclose(shaped[tuple(places[playing].T)], values[playing], 1e-9, 1e-9, equal_nan=True)
    for row in playing[~agrees.all(axis=1)]:
        raise UsageError(
            f"the observation {observations[row].tolist()} has several rows, whose values differ with what "
            "came before it; leave by= out, to get the values by row"
        )
    return shaped
