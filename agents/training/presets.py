"""Every hyperparameter's default, by algorithm and by game.

A later table overrides an earlier one: `COMMON`, `ALGORITHM_DEFAULTS`, then the game's `shared` and
`by_algorithm`. An entry that follows the game's size is a function of the game.
"""

from dataclasses import dataclass, field
from typing import Any

from pargym.envs.game import Game

Entries = dict[str, Any]

COMMON: Entries = {
    "steps": 1_000_000,  # the budget, where the call gives none
    "validations": 10,  # evenly spaced over the budget
    "validation_episodes": 100,
    "validation_options": {},  # the env's options that differ in validation
    "training_options": {},  # and those that differ in training
}

_NETWORK: Entries = {
    "encoder": "onehot",
    "net_arch": [128, 128],
    "normalize_reward": True,
    "anneal": True,  # the learning rate and the entropy bonus fall linearly to 0
    "gamma": 0.99,
}
_PPO: Entries = _NETWORK | {
    "n_envs": 512,
    "n_steps": 16,
    "batch_size": 1024,
    "n_epochs": 1,
    "learning_rate": 2e-3,
    "ent_coef": 0.01,
    "gae_lambda": 0.8,
    "clip_range": 0.2,
    "vf_coef": 0.5,
    "max_grad_norm": 0.5,
}
ALGORITHM_DEFAULTS: dict[str, Entries] = {
    "maskable-ppo": _PPO,
    "ppo": _PPO,
    "dqn": _NETWORK
    | {
        "n_envs": 128,
        "train_freq": 1,
        "gradient_steps": 1,
        "batch_size": 256,
        "learning_rate": 1e-3,
        "buffer_size": 100_000,
        "learning_starts": 2000,
        "target_update_interval": 4096,
        "exploration_fraction": 0.3,
        "exploration_final_eps": 0.02,
        "max_grad_norm": 10.0,
    },
}


@dataclass(frozen=True)
class Preset:
    algo: str = "maskable-ppo"
    options: Entries = field(default_factory=dict)  # of the env, where the call leaves them out
    shared: Entries = field(default_factory=dict)  # each algorithm takes the entries that it has
    by_algorithm: dict[str, Entries] = field(default_factory=dict)


PRESETS = {
    "Hanoi-v0": Preset(
        shared={
            "steps": lambda game: min(30_000_000, 100_000 + 4000 * game.pegs**game.disks),
            "encoder": "disk-runs",
            "training_options": {"start": "random"},
            "validation_options": lambda game: {"max_steps": min(game.max_steps, 4096)},
            "gamma": 0.98,
            "ent_coef": 0.1,
        },
    ),
    "BricRobo-v0": Preset(
        options={"split": "train"},
        shared={
            "steps": 10_000_000,
            "encoder": "rover-centred",
            "validation_episodes": 1000,
            "gamma": 0.97,
            "ent_coef": 0.05,
        },
    ),
    "WaTor-v0": Preset(
        shared={"steps": 5_000_000, "encoder": "turned-sea", "gamma": 0.95},
    ),
    "Slide2048-v0": Preset(
        shared={"steps": 15_000_000, "encoder": "tile-pairs", "gae_lambda": 0.5},
    ),
}


def preset_for(env_id: str) -> Preset:
    return PRESETS.get(env_id, Preset())


def preset_entries(game: Game, algo: str) -> Entries:
    preset = preset_for(game.id)
    entries = COMMON | ALGORITHM_DEFAULTS[algo]
    entries |= {name: value for name, value in preset.shared.items() if name in entries}
    entries |= preset.by_algorithm.get(algo, {})
    return {name: value(game) if callable(value) else value for name, value in entries.items()}
