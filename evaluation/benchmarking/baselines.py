"""The published baselines: stock Stable-Baselines3, written as a user's method would be.

Each has one set of hyperparameters for all tasks, and knows nothing of the games. The learning rate and
the discount were chosen by `make tune-baselines`.
"""

from collections.abc import Callable
from typing import Any

from pargym.evaluation.benchmarking.task import Task


def ppo(task: Task, seed: int, rate: float = 0.01, gamma: float = 0.9) -> Any:
    from stable_baselines3 import PPO

    return _learn_ppo(PPO, task, seed, rate, gamma=gamma, gae_lambda=0.9, ent_coef=0.03)


def maskable_ppo(task: Task, seed: int, rate: float = 0.01, gamma: float = 0.9) -> Any:
    from sb3_contrib import MaskablePPO

    return _learn_ppo(MaskablePPO, task, seed, rate, gamma=gamma, gae_lambda=0.8, ent_coef=0.05)


def dqn(task: Task, seed: int, rate: float = 0.003, gamma: float = 0.97) -> Any:
    from stable_baselines3 import DQN

    model = DQN(
        "MlpPolicy",
        _scaling_rewards(task.make_vec_env(32), gamma),
        learning_rate=_falling_from(rate),
        gamma=gamma,
        batch_size=64,
        buffer_size=100_000,
        learning_starts=2000,
        train_freq=1,
        target_update_interval=256,
        exploration_fraction=0.2,
        seed=seed,
        device="cpu",
    )
    return model.learn(task.steps, callback=task.callback())


def _learn_ppo(algorithm: Any, task: Task, seed: int, rate: float, **settings: float) -> Any:
    from torch.nn import ReLU

    model = algorithm(
        "MlpPolicy",
        _scaling_rewards(task.make_vec_env(64), settings["gamma"]),
        learning_rate=_falling_from(rate),
        n_steps=32,
        batch_size=512,
        n_epochs=4,
        policy_kwargs={"activation_fn": ReLU},
        seed=seed,
        device="cpu",
        **settings,
    )
    return model.learn(task.steps, callback=task.callback())


def _scaling_rewards(envs: Any, gamma: float) -> Any:
    """Rewards run from -1 in one game to hundreds in another."""
    from stable_baselines3.common.vec_env import VecNormalize

    return VecNormalize(envs, norm_obs=False, gamma=gamma)


def _falling_from(rate: float) -> Any:
    from stable_baselines3.common.utils import LinearSchedule

    return LinearSchedule(rate, 0.0, 1.0)


BASELINES: dict[str, Callable[..., Any]] = {"ppo": ppo, "maskable-ppo": maskable_ppo, "dqn": dqn}
