"""Three problems from Sutton and Barto's textbook, given as arrays, solved exactly and drawn.

They are the 5x5 grid (example 3.5), the car rental (4.2) and the gambler's problem (4.3).
"""

from typing import Any

import numpy as np
from scipy import stats

import pargym

MOST_CARS, MOST_MOVED = 20, 5


def gridworld() -> tuple[Any, Any]:
    """Any move from A (state 1) pays 10 and jumps to 21, and from B (3) 5 and to 13. A wall costs 1."""
    transitions, rewards = np.zeros((25, 4, 25)), np.zeros((25, 4))
    for state in range(25):
        for action, (down, right) in enumerate([(-1, 0), (0, 1), (1, 0), (0, -1)]):
            row, column = state // 5 + down, state % 5 + right
            moved = (5 * row + column, 0) if 0 <= row < 5 and 0 <= column < 5 else (state, -1)
            after, rewards[state, action] = {1: (21, 10), 3: (13, 5)}.get(state, moved)
            transitions[state, action, after] = 1
    return transitions, rewards


def up_to(most: int, mean: float) -> Any:
    """The probabilities of a Poisson count from 0 to `most`. The last has the whole tail."""
    return np.append(stats.poisson.pmf(np.arange(most), mean), stats.poisson.sf(most - 1, mean))


def one_location(requests: float, returns: float) -> tuple[Any, Any]:
    """By the cars in the morning: the probabilities of those in the evening, and the mean income."""
    evening, income = np.zeros((MOST_CARS + 1, MOST_CARS + 1)), np.zeros(MOST_CARS + 1)
    returned = [up_to(MOST_CARS - left, returns) for left in range(MOST_CARS + 1)]
    for cars in range(MOST_CARS + 1):
        for rented, chance in enumerate(up_to(cars, requests)):
            income[cars] += 10 * rented * chance
            evening[cars, cars - rented :] += chance * returned[cars - rented]
    return evening, income


def car_rental() -> tuple[Any, Any, Any]:
    """A state is 21 times the cars at the first location, plus those at the second.

    Action `a` moves `a - 5` cars from the first to the second overnight, at 2 each.
    """
    (first, first_income), (second, second_income) = one_location(3, 3), one_location(4, 2)
    shape = ((MOST_CARS + 1) ** 2, 2 * MOST_MOVED + 1)
    transitions, rewards, legal = np.zeros((*shape, shape[0])), np.zeros(shape), np.zeros(shape, bool)
    for state, action in np.ndindex(shape):
        (here, there), moved = divmod(state, MOST_CARS + 1), action - MOST_MOVED
        if -there <= moved <= here:
            here, there = min(here - moved, MOST_CARS), min(there + moved, MOST_CARS)
            transitions[state, action] = np.outer(first[here], second[there]).ravel()
            rewards[state, action] = first_income[here] + second_income[there] - 2 * abs(moved)
            legal[state, action] = True
    return transitions, rewards, legal


def gambler(heads: float = 0.4) -> dict[int, Any]:
    """As toy-text's `P`. A state is the capital, and an action the stake. Reaching 100 pays 1."""
    return {
        capital: {
            stake: [
                (heads, capital + stake, capital + stake == 100, False),
                (1 - heads, capital - stake, 0, False),
            ]
            for stake in range(1, min(capital, 100 - capital) + 1)
        }
        for capital in range(101)
    }


def main() -> None:
    grid = pargym.Table.from_arrays(*gridworld())
    grid.plot(gamma=0.9, layout=lambda state: (state % 5, 4 - state // 5), path="gridworld.png")
    print(grid.optimal_q(0.9).max(axis=1).reshape(5, 5).round(1))

    transitions, rewards, legal = car_rental()
    rental = pargym.Table.from_arrays(transitions, rewards, legal=legal)
    rental.plot(gamma=0.9, layout=lambda state: (state % 21, state // 21), path="car-rental.png")
    print(rental.evaluate(lambda state: MOST_MOVED, gamma=0.9))  # never move a car

    pargym.Table.from_arrays(gambler()).plot(path="gambler.png")


if __name__ == "__main__":
    main()
