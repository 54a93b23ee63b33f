"""Learning BricRobo from the exact solver: DAgger beside behaviour cloning. It writes dagger.png.

This is imitation, not reinforcement learning: both copy the solver's moves, which `record_regret` gives.
Cloning learns where the solver goes. DAgger learns where the learner goes, so it sees its own mistakes.
"""

import argparse
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor, nn

import pargym

GAME: dict[str, Any] = {"blocks": 2, "max_steps": 40}
ENVS, STEPS_A_ROUND, UPDATES_A_ROUND = 128, 40, 400


class Student(nn.Module):
    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(inputs, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, actions)
        )

    def forward(self, observations: Any, masks: Any) -> Tensor:
        return self.layers(torch.as_tensor(observations)).masked_fill(torch.as_tensor(masks) == 0, -1e8)

    @torch.no_grad()
    def predict(self, observation: Any, action_masks: Any, **_: Any) -> tuple[Any, None]:
        return self(observation, action_masks).argmax(-1).numpy(), None


def imitate(seed: int, rounds: int, *, dagger: bool) -> Iterator[Student]:
    """The student after each round. Both methods get the same number of the solver's labels."""
    torch.manual_seed(seed)
    batch = gym.make_vec("BricRobo-v0", ENVS, autoreset_mode="SameStep", split="train", **GAME)
    envs: Any = pargym.record_regret(batch)
    student = Student(envs.single_observation_space.shape[0], envs.single_action_space.n)
    optimizer = torch.optim.Adam(student.parameters(), 2e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.1, rounds)
    observation, info = envs.reset(seed=1000 * seed)
    labelled = []
    for number in range(rounds):
        for _ in range(STEPS_A_ROUND):
            mask, best = info["action_mask"], info["next_best_action"]
            labelled.append((observation, mask, best))
            observation, *_, info = envs.step(
                student.predict(observation, mask)[0] if dagger and number else best
            )
        observations, masks, labels = (
            torch.tensor(np.concatenate(each)) for each in zip(*labelled, strict=True)
        )
        for rows in torch.randint(len(labels), (UPDATES_A_ROUND, 256)):
            optimizer.zero_grad()
            nn.functional.cross_entropy(student(observations[rows], masks[rows]), labels[rows]).backward()
            optimizer.step()
        schedule.step()
        yield student


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=12)
    args = parser.parse_args()
    torch.set_num_threads(1)

    figure, groups = Figure(figsize=(5.5, 3.2), layout="constrained"), dict[str, Any]()
    axes = figure.subplots(subplot_kw={"xlabel": "the solver's labels", "ylabel": "validation success"})
    for name, colour in (("DAgger (imitation)", "#D55E00"), ("cloning (imitation)", "#0072B2")):
        for seed in (1, 2, 3):
            tracker = pargym.Tracker("BricRobo-v0", episodes=1000, env_kwargs=GAME | {"split": "train"})
            for number, student in enumerate(imitate(seed, args.rounds, dagger="DAgger" in name), 1):
                tracker.record(student, number * ENVS * STEPS_A_ROUND)
            groups.setdefault(name, []).append(student)
            curve = np.array([(point.step, point.success) for point in tracker.points])
            axes.plot(*curve.T, color=colour, label=name if seed == 1 else None)
    axes.legend(frameon=False)
    figure.savefig("dagger.png", dpi=110)
    print(pargym.compare("BricRobo-v0", groups, episodes="all", env_kwargs=GAME | {"split": "test"}))


if __name__ == "__main__":
    main()
