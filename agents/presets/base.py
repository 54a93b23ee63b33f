"""Every hyperparameter's default, by algorithm and by game.

A later table overrides an earlier one: `COMMON`, `ALGORITHM_DEFAULTS`, then the game's `shared` and
`by_algorithm`. An entry that follows the game's size is a function of the game.
"""

from dataclasses import dataclass, field
from typing import Any

from pargym.agents.encoders.base import Encoder
from pargym.envs.game import Game
from pargym.errors import one_of
from pargym.registry import registration

Entries = dict[str, Any]

COMMON: Entries = {
    "steps": 1_000_000,  # the budget, where the call gives none
    "validations": 10,  # evenly spaced over the budget
    "validation_episodes": 100,
    "validation_options": {},  # the env's options that differ in validation
}

_NETWORK: Entries = {
    "training_options": {},  # the env's options that differ in training,
    "training_options_share": 1.0,  # in this share of the envs
    "encoder": "onehot",
    "net_arch": [128, 128],
    "normalize_reward": True,
    "anneal": True,  # the learning rate and the entropy bonus fall linearly to 0
    "optimizer": "adam",
    "weight_decay": 0.0,
    "gamma": 0.99,
}
_PPO: Entries = _NETWORK | {
    "late_starts": 0.0,  # the share of episodes that begin in the middle of the last one
    "bfloat16": False,  # in the hidden layers, where the processor has it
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
    "ntuple": {},  # only 2048 has it
}


@dataclass(frozen=True, kw_only=True)
class Preset:
    """How `train` learns a game. A hyperparameter's value may be a function of the game, to follow its size.

    Attributes:
        algo: The algorithm, where the call names none.
        options: The env's options, where the call leaves them out.
        shared: Hyperparameters, and the budget as `steps`. Each algorithm takes the entries that it has.
        by_algorithm: Entries for one algorithm, by its name. They override `shared`.
        encoders: Subclasses of `Encoder`, by the names that the hyperparameter `encoder` takes.
        zoo: The entries for the RL Baselines3 Zoo's PPO that differ from those of the other games.
    """

    algo: str = "maskable-ppo"
    options: Entries = field(default_factory=dict)
    shared: Entries = field(default_factory=dict)
    by_algorithm: dict[str, Entries] = field(default_factory=dict)
    encoders: dict[str, type[Encoder]] = field(default_factory=dict)
    zoo: Entries = field(default_factory=dict)


def preset_for(env_id: str) -> Preset:
    return registration(env_id).part("preset") or Preset()


def make_encoder(name: str, game: Game) -> Encoder:
    encoders: dict[str, type[Encoder]] = {"onehot": Encoder, **preset_for(game.id).encoders}
    return encoders[one_of("encoder", name, encoders)](game)


def preset_entries(game: Game, algo: str) -> Entries:
    preset = preset_for(game.id)
    entries = COMMON | ALGORITHM_DEFAULTS[algo]
    entries |= {name: value for name, value in preset.shared.items() if name in entries}
    entries |= preset.by_algorithm.get(algo, {})
    return {name: value(game) if callable(value) else value for name, value in entries.items()}
