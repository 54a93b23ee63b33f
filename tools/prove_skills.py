"""Show that each ladder of standard-v1 tests its skill, with two learners that differ only in that skill.

It prints the tables of docs/suites.md, and draws their picture. Usage: prove_skills.py OUT_FOLDER JOBS
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import torch
from gymnasium.spaces import Box
from matplotlib.figure import Figure
from scipy import stats
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

import pargym
from pargym.envs.lookup import make_game
from pargym.evaluation.benchmarking.baselines import pqn, q_table
from pargym.evaluation.benchmarking.baselines.sb3 import maskable_ppo
from pargym.evaluation.reports.plot_style import PAPER_STYLE
from pargym.types import Array

SEEDS = 5
NEAR = 2  # how many cells each way the shark that is not distracted looks at
NOISES = (0.1, 0.3, 0.5)


class Columns(BaseFeaturesExtractor):
    """Drops all but some columns of the observation."""

    def __init__(self, space: Box, kept: Array) -> None:
        super().__init__(space, int(kept.sum()))
        self.kept = torch.as_tensor(kept)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return observations[:, self.kept]


def near_sighted(task: Any, seed: int) -> Any:
    radius, levels = task.env_kwargs["view_radius"], make_game(task.env, task.env_kwargs).levels
    near = abs(np.arange(-radius, radius + 1)) <= NEAR
    kept = np.repeat([*np.outer(near, near).flat, True, True], levels)  # then the energy and the age
    return maskable_ppo(
        task, seed, features_extractor_class=Columns, features_extractor_kwargs={"kept": kept}
    )


def pessimistic(task: Any, seed: int) -> Any:
    """An untried move is valued as if the episode would never end."""
    return q_table.learn(task, seed, gamma=0.97, initial=-1 / (1 - 0.97))


# For each skill, the learner that has it and the one that lacks it. A name is a published baseline's.
PAIRS: dict[str, dict[str, Any]] = {
    "exploration": {"q-table, optimistic": "q-table", "q-table, pessimistic": pessimistic},
    "long horizons": {
        "PPO, discount 0.9": "maskable-ppo",
        "PPO, discount 0.3": partial(maskable_ppo, gamma=0.3),
    },
    "generalisation": {"Q-learning, network": "pqn", "Q-learning, table": "q-table"},
    "planning under chance": {"PQN, looks ahead": "pqn", "PQN, discount 0": partial(pqn.learn, gamma=0.0)},
    "memory": {"PPO, 4 frames": "stacked-ppo", "PPO, 1 frame": "maskable-ppo"},
    "distraction": {"PPO, near cells only": near_sighted, "PPO, whole view": "maskable-ppo"},
}


class NoisyGreedy:
    """Learns nothing. With the chance `noise`, or where nothing is better, it takes any legal move."""

    def __init__(self, task: Any, seed: int, noise: float) -> None:
        self.game: Any = make_game(task.env, task.env_kwargs)
        self.noise, self.random = noise, np.random.default_rng(seed)

    def predict(self, observation: Array, action_masks: Array, **_: Any) -> tuple[Array, None]:
        cells = self.game.compact(observation)
        gains = self.in_hanoi(cells) if self.game.id == "Hanoi-v0" else self.in_bricrobo(cells)
        gains = gains * (self.random.random((len(cells), 1)) >= self.noise) + self.random.random(gains.shape)
        return np.where(action_masks, gains, -np.inf).argmax(axis=1), None

    def in_hanoi(self, cells: Array) -> Array:
        """Put the largest disk that you can on the last peg, and take none off it."""
        game, last = self.game, self.game.pegs - 1
        pairs = [["ABCDE".index(peg) for peg in name] for name in game.action_names]
        sizes = [1 + (cells[:, : game.disks] == source).argmax(axis=1) for source, _ in pairs]
        return np.stack(sizes, axis=1) * [(target == last) - (source == last) for source, target in pairs]

    def in_bricrobo(self, cells: Array) -> Array:
        """Set a block down on its own colour and nowhere else, and lift none that is delivered."""
        colours, rover, load = self.game.config["colour"][0], cells[:, -2], cells[:, -1]
        ahead = self.game.config["links"][0][rover] % cells.shape[1]
        blocks = np.take_along_axis(cells, ahead, axis=1) * (ahead < self.game.circles)
        drives = np.where(blocks == colours[ahead], -1, 1) * (blocks > 0) + (ahead == self.game.goal)
        return np.column_stack([drives, np.where(load == colours[rover], 1, -1)])


def draw_pair(axes: Any, sizes: list[str], pair: dict[str, Array]) -> str:
    """Each line has Student's 95% interval over the seeds. Returns the cells of the clearest rung."""
    means = [scores.mean(axis=0) for scores in pair.values()]
    reaches = [stats.t.ppf(0.975, SEEDS - 1) * stats.sem(scores) for scores in pair.values()]
    for name, mean, reach, colour in zip(pair, means, reaches, ("#D55E00", "#0072B2"), strict=True):
        axes.errorbar(sizes, mean, reach, marker="o", markersize=4, capsize=3, color=colour, label=name)
    axes.set(ylim=(-0.2, 1.45), yticks=(0, 0.5, 1))
    axes.legend(frameon=False, fontsize=8, loc="upper right")
    rung = (means[0] - reaches[0] - means[1] - reaches[1]).argmax()
    cells = [f"{mean[rung]:z.2f} ± {reach[rung]:.2f}" for mean, reach in zip(means, reaches, strict=True)]
    return " | ".join([sizes[rung], *cells])


def main(out: str, jobs: str) -> None:
    suite = pargym.benchmark([], suite="standard-v1")
    figure = Figure((9.5, 5.2), layout="constrained")
    with mpl.rc_context(PAPER_STYLE):
        for axes, (skill, pair) in zip(figure.subplots(2, 3, sharey=True).flat, PAIRS.items(), strict=True):
            specs = [suite.specs[column] for column in suite.skills[skill]]
            new = {name: method for name, method in pair.items() if callable(method)}
            names = [spec.name for spec in specs]
            report = pargym.benchmark(new, tasks=names, seeds=SEEDS, out=out, resume=True, jobs=int(jobs))
            scores = {name: report.scores[name if name in new else method] for name, method in pair.items()}
            print(f"| {skill} | {draw_pair(axes, [spec.size for spec in specs], scores)} |", flush=True)
            axes.set_title(skill)
            if specs[0].by_efficiency:
                rules = {str(noise): partial(NoisyGreedy, noise=noise) for noise in NOISES}
                greedy = pargym.benchmark(rules, tasks=names[-2:], seeds=1).scores
                print(
                    "  the best noisy greedy rule:",
                    names[-2:],
                    np.max([greedy[name] for name in rules], axis=0),
                )
        figure.supylabel("score", fontsize=9)
        figure.savefig(Path(__file__).parents[1] / "docs/images/skills.png", dpi=130)


if __name__ == "__main__":
    main(*sys.argv[1:])
