"""PPO's hyperparameters for the RL Baselines3 Zoo: `--conf-file pargym.agents.zoo`."""

from typing import Any

from pargym.agents.presets.base import preset_for
from pargym.registry import GAMES

__all__ = ["hyperparams"]

_SHARED: dict[str, Any] = {
    "n_timesteps": 1_000_000,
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

hyperparams = {env_id: _SHARED | preset_for(env_id).zoo for env_id in GAMES}
