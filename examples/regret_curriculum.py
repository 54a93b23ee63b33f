"""A curriculum on BricRobo that replays the layouts of highest regret, against uniform training.

The curriculum uses the exact solver: `record_regret` tells it how much each episode lost against perfect
play. The agents never see the solver's moves, and both kinds get the same number of steps.
"""

import argparse
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from scipy.stats import rankdata
from stable_baselines3.common.callbacks import BaseCallback

import pargym

GAME: dict[str, Any] = {"blocks": 1, "max_steps": 40}
TRAINING: dict[str, Any] = GAME | {"split": "train"}
REPLAY_SHARE = 0.5  # the other episodes are drawn uniformly, so that every layout's regret stays fresh


class ReplayHighRegret(BaseCallback):
    """Keeps each layout's latest regret, and makes the layouts with the highest ones the likeliest starts."""

    def __init__(self, venv: Any) -> None:
        super().__init__()
        self.venv = venv
        # There are some hundreds of layouts, so this many resets meet them all.
        layouts = np.unique(gym.make_vec("BricRobo-v0", 20_000, **TRAINING).reset(seed=0)[0], axis=0)
        self.starts = venv.states_of(layouts)
        self.row_of = {layout.tobytes(): row for row, layout in enumerate(layouts)}
        self.regrets = np.full(len(layouts), np.inf)  # a layout that has not been played comes first
        self.playing: dict[int, int] = {}  # the layout of each env's episode

    def _on_step(self) -> bool:
        for env in np.flatnonzero(self.locals["dones"]).tolist():
            if env in self.playing:
                self.regrets[self.playing[env]] = self.locals["infos"][env]["episode_regret"]
            self.playing[env] = self.row_of[self.locals["new_obs"][env].tobytes()]
        return True

    def _on_rollout_end(self) -> None:
        priorities = 1 / rankdata(-self.regrets)
        weights = REPLAY_SHARE * priorities / priorities.sum() + (1 - REPLAY_SHARE) / len(priorities)
        self.venv.set_starts(self.starts, weights=weights)


def train(seed: int, steps: int, *, curriculum: bool) -> MaskablePPO:
    venv = pargym.make_vec_env("BricRobo-v0", n_envs=128, env_kwargs=TRAINING)
    model = MaskablePPO(
        "MlpPolicy",
        pargym.record_regret(venv) if curriculum else venv,
        n_steps=16,
        batch_size=512,
        n_epochs=4,
        learning_rate=3e-3,
        gamma=0.95,
        ent_coef=0.02,
        policy_kwargs={"activation_fn": torch.nn.ReLU},
        seed=seed,
    )
    venv.seed(1000 * seed)  # after the model, which would give runs 1 and 2 almost the same streams
    return model.learn(steps, callback=ReplayHighRegret(venv) if curriculum else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=400_000, help="for each of the six runs")
    args = parser.parse_args()
    torch.set_num_threads(1)

    groups = {
        name: [train(seed, args.steps, curriculum=name == "curriculum") for seed in (1, 2, 3)]
        for name in ("curriculum", "uniform")
    }
    policies = {**groups, "optimal": "optimal", "random": "random"}
    print(pargym.compare("BricRobo-v0", policies, episodes="all", env_kwargs=GAME | {"split": "test"}))


if __name__ == "__main__":
    main()
