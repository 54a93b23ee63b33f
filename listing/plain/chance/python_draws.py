"""The adapter for Python's `random`."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from pargym.listing.plain.chance import continuous, discrete
from pargym.listing.plain.chance.core import Chance


class RandomDraws:
    """The methods of `random.Random` whose outcomes can be listed."""

    def __init__(self, chance: Chance) -> None:
        self._chance = chance

    def random(self) -> Any:
        return continuous.uniform(self._chance, 0.0, 1.0)

    def uniform(self, a: Any, b: Any) -> Any:
        return a + (b - a) * self.random()

    def gauss(self, mu: Any = 0.0, sigma: Any = 1.0) -> Any:
        return mu + sigma * continuous.normal(self._chance, 0.0, 1.0)

    normalvariate = gauss

    def randrange(self, start: Any, stop: Any = None, step: Any = 1) -> Any:
        start, stop = (0, start) if stop is None else (start, stop)
        return discrete.integer(self._chance, int(start), int(stop), int(step))

    def randint(self, a: Any, b: Any) -> Any:
        return self.randrange(a, b + 1)

    def getrandbits(self, k: int) -> Any:
        return self.randrange(2**k)

    def binomialvariate(self, n: Any = 1, p: Any = 0.5) -> Any:
        return self._chance.pick(discrete.binomial, operator.index(n), float(p))

    def choice(self, seq: Any) -> Any:
        if not len(seq):
            raise IndexError("Cannot choose from an empty sequence")
        return self.choices(seq)[0]

    def choices(
        self, population: Any, weights: Any = None, *, cum_weights: Any = None, k: Any = 1
    ) -> list[Any]:
        if cum_weights is not None:
            weights = [after - before for before, after in itertools.pairwise([0, *cum_weights])]
        if weights is not None and len(weights := list(map(float, weights))) != len(population):
            raise ValueError("The number of weights does not match the population")
        return self._taken(population, weights, k, replace=True)

    def sample(self, population: Any, k: Any, *, counts: Any = None) -> list[Any]:
        if not isinstance(population, Sequence):
            raise TypeError("Population must be a sequence")
        if counts is not None:
            population = [each for each, count in zip(population, counts, strict=True) for _ in range(count)]
        return self._taken(population, None, k, replace=False)

    def shuffle(self, x: Any) -> None:
        if not isinstance(x, np.ndarray) or x.ndim == 1:
            discrete.shuffle_in_place(self._chance, x)
            return
        # Python swaps an array's rows through views, which repeats some. So this takes the very same steps.
        for last in reversed(range(1, len(x))):
            other = self.randrange(last + 1)
            x[last], x[other] = x[other], x[last]

    def _taken(self, population: Any, weights: Any, count: Any, *, replace: bool) -> list[Any]:
        """The entries themselves, so that an array's rows are views."""
        self._chance.require_few(len(population))
        pool = [population[place] for place in range(len(population))]
        return [
            pool[place]
            for place in discrete.places(self._chance, pool, weights, operator.index(count), replace=replace)
        ]
