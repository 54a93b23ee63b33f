"""The baselines that are stock Stable-Baselines3."""

from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from torch.nn import ReLU

from pargym.evaluation.benchmarking.baselines.adapter import Adapter
from pargym.evaluation.benchmarking.task import Task

NUM_ENVS = 64
FRAMES = 4

_MASKABLE: dict[str, Any] = {"gae_lambda": 0.8, "ent_coef": 0.05}


def ppo(task: Task, seed: int, rate: float = 0.01, gamma: float = 0.97) -> Any:
    return _learn(PPO, task, seed, rate, gamma, gae_lambda=0.9, ent_coef=0.03)


def ppo_v0(task: Task, seed: int) -> Any:
    """`ppo` as it was tuned for the -v0 suites."""
    return ppo(task, seed, gamma=0.9)


def maskable_ppo(task: Task, seed: int, rate: float = 0.01, gamma: float = 0.9, **network: Any) -> Any:
    return _learn(MaskablePPO, task, seed, rate, gamma, network, **_MASKABLE)


def stacked_ppo(task: Task, seed: int, rate: float = 0.01, gamma: float = 0.9) -> Any:
    """`maskable_ppo`, which is also shown the observations before the latest."""
    return _learn(MaskablePPO, task, seed, rate, gamma, frames=FRAMES, **_MASKABLE)


def dqn(task: Task, seed: int, rate: float = 0.003, gamma: float = 0.97) -> Any:
    model = DQN(
        "MlpPolicy",
        VecNormalize(task.make_vec_env(32), norm_obs=False, gamma=gamma),
        learning_rate=LinearSchedule(rate, 0.0, 1.0),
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


def _learn(
    algorithm: Any,
    task: Task,
    seed: int,
    rate: float,
    gamma: float,
    network: Any = (),
    frames: int | None = None,
    **more: float,
) -> Any:
    adapter = Adapter(task)
    envs = adapter.make_vec_env(NUM_ENVS)
    if frames:
        envs = VecFrameStack(envs, frames)
    model = algorithm(
        "MlpPolicy",
        VecNormalize(envs, norm_obs=False, gamma=gamma),  # rewards run from -1 in one game to hundreds
        learning_rate=LinearSchedule(rate, 0.0, 1.0),
        gamma=gamma,
        n_steps=32,
        batch_size=512,
        n_epochs=4,
        policy_kwargs=dict(network, activation_fn=ReLU),
        seed=seed,
        device="cpu",
        **more,
    )
    policy = adapter.policy(model, frames)
    model.learn(task.steps, callback=task.callback(policy=policy))
    return policy
