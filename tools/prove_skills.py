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
WATER, FISH = 0, 1


class Columns(BaseFeaturesExtractor):
    """Drops all but some columns of the observation."""

    def __init__(self, space: Box, kept: Array) -> None:
        super().__init__(space, int(kept.sum()))
        self.kept = torch.as_tensor(kept)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return observations[:, self.kept]


def seeing_only(entries: Any, task: Any, seed: int) -> Any:
    """maskable-ppo, shown only the marked `entries` of the compact observation."""
    kept = {"kept": np.repeat(entries, make_game(task.env, task.env_kwargs).levels)}
    return maskable_ppo(task, seed, features_extractor_class=Columns, features_extractor_kwargs=kept)


def near_sighted(task: Any, seed: int) -> Any:
    radius = task.env_kwargs["view_radius"]
    near = abs(np.arange(-radius, radius + 1)) <= NEAR
    return seeing_only([*np.outer(near, near).flat, True, True], task, seed)  # then the energy and the age


def forgetful(task: Any, seed: int) -> Any:
    """The observation's last entry is the previous action, which is itself one step of memory."""
    return seeing_only([True] * task.env_kwargs["disks"] + [False], task, seed)


def pessimistic(task: Any, seed: int) -> Any:
    """An untried move is valued as if the episode would never end."""
    return q_table.learn(task, seed, gamma=0.97, initial=-1 / (1 - 0.97))


# For a task of each skill, the learner that has the skill and the one that lacks it.
# A name is a published baseline's.
PAIRS: dict[str, dict[str, Any]] = {
    "explore-5": {"q-table, optimistic": "q-table", "q-table, pessimistic": pessimistic},
    "horizon-4": {
        "PPO, discount 0.9": "maskable-ppo",
        "PPO, discount 0.3": partial(maskable_ppo, gamma=0.3),
    },
    "layouts-1": {"Q-learning, network": "pqn", "Q-learning, table": "q-table"},
    "chance-2x2": {"PQN, looks ahead": "pqn", "PQN, discount 0": partial(pqn.learn, gamma=0.0)},
    "memory-4": {"PPO, 4 frames": "stacked-ppo", "PPO, no memory": forgetful},
    "view-15": {"PPO, near cells only": near_sighted, "PPO, whole view": "maskable-ppo"},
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


def hungry(task: Any, seed: int) -> Any:
    """The tutorial's rule, for a view of any size. It learns nothing."""
    task.make(observation="compact")
    middle = task.env_kwargs["view_radius"]

    def act(seen: Array) -> int:
        window = seen[:-2].reshape(2 * middle + 1, -1)
        beside = [window[middle + down, middle + right] for down, right in ((-1, 0), (0, 1), (1, 0), (0, -1))]
        return next((beside.index(wanted) for wanted in (FISH, WATER) if wanted in beside), 4)

    return act


def draw_pair(axes: Any, pair: dict[str, Array]) -> list[str]:
    """A dot is a run, and a bar their mean, with Student's 95% interval. Returns the table's cells."""
    cells = []
    for place, ((name, scores), colour) in enumerate(zip(pair.items(), ("#E69F00", "#56B4E9"), strict=True)):
        reach = stats.t.ppf(0.975, SEEDS - 1) * stats.sem(scores)
        axes.bar(name.replace(", ", ",\n"), scores.mean(), 0.6, yerr=reach, capsize=4, color=colour)
        axes.plot(place + np.linspace(-0.2, 0.2, SEEDS), scores, "k.", markersize=3)
        cells += [name, f"{scores.mean():z.2f} ± {reach:.2f}"]
    return cells


def main(out: str, jobs: str) -> None:
    suite = pargym.benchmark([], suite="standard-v1")
    figure = Figure((9.5, 5), layout="constrained")
    with mpl.rc_context(PAPER_STYLE):
        for axes, (task, pair) in zip(figure.subplots(2, 3, sharey=True).flat, PAIRS.items(), strict=True):
            new = {name: method for name, method in pair.items() if callable(method)}
            report = pargym.benchmark(new, tasks=[task], seeds=SEEDS, out=out, resume=True, jobs=int(jobs))
            scores = {name: report.scores[name if name in new else each][:, 0] for name, each in pair.items()}
            print(f"| `{task}` | {' | '.join(draw_pair(axes, scores))} |", flush=True)
            axes.set_title(f"{report.specs[0].skill}: {task}")
        figure.supylabel("score", fontsize=9)
        figure.savefig(Path(__file__).parents[1] / "docs/images/skills.png", dpi=130)

    last = [suite.specs[column] for columns in suite.skills.values() for column in columns[-2:]]
    names = [spec.name for spec in last if spec.by_efficiency]
    rules = {str(noise): partial(NoisyGreedy, noise=noise) for noise in NOISES}
    greedy = pargym.benchmark(rules, tasks=names, seeds=1).scores
    for name, score in zip(names, np.max([greedy[rule][0] for rule in rules], axis=0), strict=True):
        print(f"The best noisy greedy rule on {name}: {score:z.2f}")
    score = pargym.benchmark(hungry, tasks=["view-15"], seeds=1).mean("hungry").value
    print(f"The tutorial's hungry on view-15: {score:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
