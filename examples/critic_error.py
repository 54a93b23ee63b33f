"""How wrong is the critic? DQN's and PPO's estimates, against the true values of their own policies.

Both are averaged over the starts of Hanoi with four scattered disks. It writes critic-error.png.
"""

import argparse
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from stable_baselines3 import DQN, PPO

import pargym

GAME = {"disks": 4, "start": "random"}
GAMMA, POINTS = 0.95, 20


def make_model(name: str, seed: int) -> Any:
    envs = pargym.make_vec_env("Hanoi-v0", n_envs=32, env_kwargs=GAME)
    shared: Any = {"gamma": GAMMA, "learning_rate": 2e-3, "seed": seed, "device": "cpu"}
    shared["policy_kwargs"] = {"activation_fn": torch.nn.ReLU}
    model: Any
    if name == "DQN":
        model = DQN("MlpPolicy", envs, batch_size=64, train_freq=1, target_update_interval=512, **shared)
        model.exploration_schedule = lambda _progress: 0.3  # the same in every call of `learn`
    else:
        model = PPO("MlpPolicy", envs, n_steps=32, batch_size=256, n_epochs=4, ent_coef=0.01, **shared)
    envs.seed(1000 * seed)  # after the model, which would give runs 1 and 2 almost the same streams
    return model


@torch.no_grad()
def estimate_and_truth(model: Any, table: Any) -> tuple[Any, Any]:
    """Each position's value: as the model has it, and as its policy would really earn it."""
    seen = torch.nn.functional.one_hot(torch.tensor(table.observations)).flatten(1).float()
    if isinstance(model, DQN):
        estimates, greedy = model.q_net(seen).max(dim=1)
        chances = np.eye(table.legal.shape[1])[greedy]
    else:  # its critic estimates the policy that samples
        estimates = model.policy.predict_values(seen)[:, 0]
        chances = model.policy.get_distribution(seen).distribution.probs.numpy()
    return estimates.numpy(), (chances * table.policy_q(chances, GAMMA)).sum(axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=122_880, help="for each of the six runs")
    args = parser.parse_args()
    torch.set_num_threads(1)

    table = pargym.tabulate("Hanoi-v0", env_kwargs=GAME)
    best = table.starts @ table.optimal_q(GAMMA).max(axis=1)
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2, sharey=True), ("DQN", "PPO"), strict=True):
        for seed in (1, 2, 3):
            model, points = make_model(name, seed), []
            for _ in range(POINTS):
                model.learn(args.steps // POINTS, reset_num_timesteps=False)
                values = np.array(estimate_and_truth(model, table))
                points.append((model.num_timesteps, *values @ table.starts))
            steps, estimates, truths = np.array(points).T
            axes.plot(steps, estimates, color="#D55E00", label="its estimate" if seed == 1 else None)
            axes.plot(steps, truths, color="#0072B2", label="its policy's true value" if seed == 1 else None)
            errors = estimates - truths
            print(f"{name}, seed {seed}: error {errors.max():+.1f} at most, {errors[-1]:+.1f} at the end")
        axes.axhline(best, color="grey", linestyle="--", label="the optimum")
        axes.set(title=name, xlabel="steps")
        axes.xaxis.set_major_formatter(lambda steps, _: f"{steps / 1000:g}k")
    figure.axes[0].set_ylabel(f"value of a start, at a discount of {GAMMA}")
    figure.axes[1].legend(loc="lower right", frameon=False)
    figure.savefig("critic-error.png", dpi=110)


if __name__ == "__main__":
    main()
