"""What did it never see? An agent trains from Hanoi's tower, and is then asked about every position.

It writes unseen-positions.png, which draws the positions as the game's triangle: a line is a move.
"""

import argparse
from typing import Any

import numpy as np
import torch
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

import pargym

GAME = {"disks": 5}
CORNERS = np.array([[0, 0], [0.5, 0.75**0.5], [1, 0]])  # where all the disks are on peg A, B or C


def place(pegs: Any) -> Any:
    """Each disk, from the largest down, chooses a third of the triangle that is left."""
    corners, point = CORNERS.copy(), np.zeros(2)
    for disk in reversed(range(len(pegs))):
        point += 2**disk * corners[pegs[disk]]
        others = [peg for peg in range(3) if peg != pegs[disk]]
        corners[others] = corners[others[::-1]]
    return point


def train(table: Any, steps: int) -> tuple[MaskablePPO, Any]:
    """The agent, and how often it stood in each position."""
    visits = np.zeros(len(table))

    def count(local: dict[str, Any], _globals: Any) -> bool:
        np.add.at(visits, table.index(local["new_obs"]), 1)
        return True

    envs = VecNormalize(
        pargym.make_vec_env("Hanoi-v0", n_envs=64, env_kwargs=GAME), norm_obs=False, gamma=0.97
    )
    settings: Any = {"n_steps": 32, "batch_size": 512, "n_epochs": 4, "gamma": 0.97, "gae_lambda": 0.8}
    settings |= {"ent_coef": 0.3, "learning_rate": 5e-3, "policy_kwargs": {"activation_fn": torch.nn.ReLU}}
    return MaskablePPO("MlpPolicy", envs, seed=1, **settings).learn(steps, callback=count), visits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=800_000)
    args = parser.parse_args()
    torch.set_num_threads(1)

    table = pargym.tabulate("Hanoi-v0", env_kwargs=GAME)
    model, visits = train(table, args.steps)
    seen = np.eye(3, dtype=np.float32)[table.observations].reshape(len(table), -1)
    actions, values = (
        model.predict(seen, deterministic=True, action_masks=table.legal.copy())[0],
        table.optimal_q(),
    )
    is_best = values[np.arange(len(table)), actions] == values.max(axis=1)
    print(f"From the tower it takes {table.evaluate(model).length:g} moves. The fewest are {2**5 - 1}.")
    for low, high in ((0, 10), (10, 1000), (1000, np.inf)):
        chosen = (low <= visits) & (visits < high) & ~table.terminal
        print(f"Visited {low} to {high} times: a best move in {is_best[chosen].sum()} of {chosen.sum()}")

    points = np.array([place(pegs) for pegs in table.observations])
    lines = np.concatenate([points[np.transpose(moves.nonzero())] for moves in table.transitions])
    figure = Figure(figsize=(9, 4), layout="constrained")
    been, plays = figure.subplots(1, 2)
    dots = been.scatter(*points.T, c=visits + 1, norm=LogNorm(vmin=1), s=24, cmap="viridis_r")
    figure.colorbar(dots, label="visits in training, plus one", shrink=0.8)
    plays.scatter(*points[is_best].T, s=24, color="#0072B2", label="a best move")
    plays.scatter(*points[~is_best].T, s=24, color="#D55E00", marker="X", label="a mistake")
    plays.legend(loc="upper right", frameon=False)
    for axes, title in ((been, "Where it has been"), (plays, "What it would play")):
        axes.add_collection(LineCollection(list(lines), color="0.8", linewidth=1, zorder=0))
        axes.set(title=title, aspect="equal")
        axes.set_axis_off()
        for name, x in (("start", 0), ("goal", points[:, 0].max())):
            axes.text(x, -1.2, name, ha="center", va="top")
    figure.savefig("unseen-positions.png", dpi=110)


if __name__ == "__main__":
    main()
