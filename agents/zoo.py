"""PPO's hyperparameters for the RL Baselines3 Zoo: `--conf-file pargym.agents.zoo`."""

from typing import Any

__all__ = ["hyperparams"]

_SHARED: dict[str, Any] = {
    "policy": "MlpPolicy",
    "policy_kwargs": "dict(net_arch=[128, 128], activation_fn=nn.ReLU)",
    "normalize": {"norm_obs": False, "norm_reward": True},
    "n_envs": 32,
    "n_steps": 64,
    "batch_size": 512,
    "n_epochs": 4,
    "learning_rate": 1e-3,
    "ent_coef": 0.01,
    "gamma": 0.98,
    "gae_lambda": 0.9,
}

hyperparams = {
    "Hanoi-v0": _SHARED | {"n_timesteps": 150_000},
    "BricRobo-v0": _SHARED | {"n_timesteps": 10_000_000, "env_kwargs": {"split": "train"}},
    "WaTor-v0": _SHARED | {"n_timesteps": 2_000_000},
    "Slide2048-v0": _SHARED | {"n_timesteps": 10_000_000, "gamma": 0.99},
}
