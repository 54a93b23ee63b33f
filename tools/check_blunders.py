"""Print how often the advice of 2048's blunder marks is really better, as a Markdown table.

Both moves are played out many times, by `learned` with no search. docs/slide2048.md gives the method.
"""

import argparse
from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from pargym.agents.policy_lookup import resolve
from pargym.envs.slide2048.game import Slide2048
from pargym.rollouts.episodes import play
from pargym.solvers.slide2048 import playouts
from pargym.solvers.slide2048.learned import Learned
from pargym.solvers.slide2048.playouts import standard_error
from pargym.types import Array

GAME = Slide2048()
POLICIES = ("random", "pretrained", "expectimax", "learned,depth=0")
SEED = 7_000_000_000  # the rule for a mark was chosen on other games
MARKS_A_GAME = 5  # at most, since the marks of one bad spell are alike
HORIZON = 500  # moves
ROUND, MAX_PLAYOUTS = 100, 1000  # for each of the two moves
CLEAR = 3  # standard errors
WHOLE_GAMES = 10  # for each of the two moves


class Mark(NamedTuple):
    board: Array
    made: int
    advised: int
    estimated_loss: float


def marks_by_game(policy: str, judge: Learned, first_seed: int) -> Iterator[list[Mark]]:
    player = resolve(policy, GAME)
    for seed in count(first_seed):
        moves = play(GAME, player, [seed], trace=True).trace
        boards, actions = moves["observations"], moves["actions"]
        losses, advice, is_fine = judge.judge(boards, actions)
        yield [Mark(boards[k], actions[k], advice[k], losses[k]) for k in np.flatnonzero(~is_fine)]


def gains(mark: Mark, count: int, horizon: float, random: np.random.Generator) -> Array:
    """What the advice won over the move made, on seeds that the judge's own playouts do not use."""
    seeds = random.integers(2**60, 2**61, count)
    return playouts.gains(
        Learned(GAME, depth=0).estimates, mark.board, (mark.advised, mark.made), seeds, horizon
    )


def settled_gains(mark: Mark, random: np.random.Generator) -> Array:
    """Play rounds until the difference is clear, whichever its sign, or the playouts run out."""
    found = gains(mark, ROUND, HORIZON, random)
    while len(found) < MAX_PLAYOUTS and abs(found.mean()) < CLEAR * standard_error(found):
        found = np.concatenate([found, gains(mark, ROUND, HORIZON, random)])
    return found


def row(policy: str, wanted: int, seed: int) -> str:
    random, marks, counts = np.random.default_rng(seed), list[Mark](), []
    for found in marks_by_game(policy, Learned.as_judge(GAME), seed):
        counts.append(len(found))
        marks += [found[k] for k in islice(random.permutation(len(found)), MARKS_A_GAME)]
        if len(marks) >= wanted:
            break
    played = [settled_gains(mark, random) for mark in marks[:wanted]]
    means = np.array([each.mean() for each in played])
    is_clear = np.abs(means) >= CLEAR * np.array([standard_error(each) for each in played])
    whole = np.array([gains(mark, WHOLE_GAMES, np.inf, random).mean() for mark in marks[:wanted]])
    cells = [
        f"`{policy}`",
        f"{np.mean(counts):.1f}",
        f"{np.sum(means > 0)} of {wanted}",
        f"{np.sum(is_clear & (means > 0))}",
        f"{np.sum(is_clear & (means < 0))}",
        f"{round(np.mean([mark.estimated_loss for mark in marks[:wanted]]), -2):,.0f}",
        f"{round(means.mean(), -2):,.0f}",
        f"{round(whole.mean(), -2):,.0f} ± {round(2 * standard_error(whole), -2):,.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--marks", type=int, default=75, help="for each policy")
    parser.add_argument("--seed", type=int, default=SEED)
    args = parser.parse_args()
    print(
        "| Policy | Blunders a game | Advice did better | Clearly better | Clearly worse "
        "| Estimated loss | Loss in playouts | Loss in whole games |"
    )
    print(f"|---|{'--:|' * 7}")
    for policy in POLICIES:
        print(row(policy, args.marks, args.seed), flush=True)


if __name__ == "__main__":
    main()
