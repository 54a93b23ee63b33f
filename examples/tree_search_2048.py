"""Monte Carlo tree search on 2048, with all the simulations of all the games in one batch.

The search gets only the board. It cannot see the tiles to come, since each simulation draws its own.
So a node of the tree stands for a sequence of moves, whatever tiles fell between them.
"""

import argparse
from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

import pargym

TREE_DEPTH = 3  # moves that the tree chooses; the rest of a simulation is random
HORIZON = 40  # moves in a simulation
WIDTH = 48  # simulations of one game that run at once
NODES = (4 ** (TREE_DEPTH + 1) - 1) // 3  # node 0 is the root, and move m leads from node n to 4n + 1 + m


@cache
def simulator(count: int) -> Any:
    return gym.make_vec("Slide2048-v0", count, observation="compact")


class TreeSearch:
    """A policy with Stable-Baselines3's `predict`, so that `compare` gives it many boards at once."""

    name = "tree search"

    def __init__(self, waves: int) -> None:
        self.waves = waves
        self.random = np.random.default_rng(0)

    def predict(self, observation: NDArray[Any], **_: Any) -> tuple[NDArray[Any], None]:
        games = len(observation)
        envs = simulator(games * WIDTH)
        game = np.repeat(np.arange(games), WIDTH)  # the game to which each simulation belongs
        roots = envs.states_of(observation)[game]
        visits, totals = np.zeros((2, games, NODES))
        for _wave in range(self.waves):
            means = totals / np.maximum(visits, 1)
            path, returns = self.simulate(envs, roots, game, means, visits)
            for nodes in path:
                np.add.at(visits, (game, nodes), 1)
                np.add.at(totals, (game, nodes), returns)
        # An illegal move has no visits.
        values = np.where(visits > 0, totals / np.maximum(visits, 1), -np.inf)
        return values[:, 1:5].argmax(axis=1), None

    def simulate(
        self, envs: Any, roots: Any, game: NDArray[Any], means: NDArray[Any], visits: NDArray[Any]
    ) -> tuple[list[NDArray[Any]], NDArray[Any]]:
        """Play once from each root. Returns the nodes that each simulation passed, and its score."""
        _, infos = envs.set_states(roots, seeds=self.random.integers(2**63))  # new tiles for each
        path, returns, alive = [np.zeros(len(game), int)], np.zeros(len(game)), np.ones(len(game), bool)
        for depth in range(HORIZON):
            if depth < TREE_DEPTH:
                moves = self.select(game, path[-1], means, visits, infos["action_mask"])
                path.append(4 * path[-1] + 1 + moves)
            else:
                moves = self.random.integers(4, size=len(game))  # an illegal one changes nothing
            _, rewards, terminated, _, infos = envs.step(moves)
            returns += alive * rewards  # after its end an env begins a new game, which does not count
            alive &= ~terminated
        return path, returns

    def select(
        self,
        game: NDArray[Any],
        node: NDArray[Any],
        means: NDArray[Any],
        visits: NDArray[Any],
        legal: NDArray[Any],
    ) -> NDArray[Any]:
        """Thompson sampling: guess each move's value, more wildly the less it was tried, and take the best.

        The usual upper confidence bound would send all the simulations of a wave down the same path.
        """
        children = game[:, None], 4 * node[:, None] + 1 + np.arange(4)
        tried = visits[children]
        known = np.where(tried > 0, means[children], means[game, node][:, None])
        spread = (1 + means[game, :1]) / np.sqrt(1 + tried)
        guesses = known + spread * self.random.standard_normal(tried.shape)
        return np.where(legal, guesses, -np.inf).argmax(axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waves", type=int, default=6, help=f"rounds of {WIDTH} simulations for each move")
    parser.add_argument("--episodes", type=int, default=20)
    args = parser.parse_args()

    policies = [TreeSearch(args.waves), "root-focused", "random"]
    print(
        pargym.compare(
            "Slide2048-v0", policies, episodes=args.episodes, env_kwargs={"observation": "compact"}
        )
    )


if __name__ == "__main__":
    main()
