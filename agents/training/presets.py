"""Every hyperparameter's default, by algorithm and by game.

A later table overrides an earlier one: `COMMON`, `ALGORITHM_DEFAULTS`, then the game's `shared` and
`by_algorithm`. An entry that follows the game's size is a function of the game.
"""

from dataclasses import dataclass, field
from typing import Any

from pargym.agents.ntuple.tuples import default_tile_levels, default_tuples
from pargym.envs.game import Game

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
    "ntuple": {},  # only 2048 has it
}
# Games on a small board are short, so there is time to explore with optimism first. On a larger one
# the long games teach more, and temporal coherence from the start reaches them soonest.
_NTUPLE: Entries = {
    "steps": lambda game: min(1_500_000_000, 100_000 * 2**game.size),
    "validations": 5,
    "validation_episodes": lambda game: 1000 if game.size <= 9 else 250 if game.size <= 16 else 20,
    "validation_options": lambda game: {} if game.size <= 16 else {"max_steps": game.max_steps or 20_000},
    "tuples": default_tuples,
    "tile_levels": default_tile_levels,
    "optimism": lambda game: 8 * 2**game.size if game.size <= 9 else 0,  # every board's value at first
    "learning_rate": 0.3,
    "td_lambda": 0.5,
    "restarts": lambda game: game.size > 9,
    "coherence_from": lambda game: 0.5 if game.size <= 9 else 0,  # a share of the budget
    "coherence_rate": lambda game: 0.3 if game.size <= 9 else 1,
}


@dataclass(frozen=True)
class Preset:
    algo: str = "maskable-ppo"
    options: Entries = field(default_factory=dict)  # of the env, where the call leaves them out
    shared: Entries = field(default_factory=dict)  # each algorithm takes the entries that it has
    by_algorithm: dict[str, Entries] = field(default_factory=dict)


def _default_sea_at_most(game: Any) -> Entries:
    """A step costs as much as the sea has cells, and the player sees only a window of them."""
    return {name: 40 for name in ("width", "height") if getattr(game, name) > 40}


PRESETS = {
    "Hanoi-v0": Preset(
        shared={
            "steps": lambda game: min(15_000_000, 100_000 + 3000 * game.pegs**game.disks),
            "encoder": "disk-runs",
            # Short episodes from anywhere, so that some begin near the goal.
            "training_options": lambda game: {"start": "random", "max_steps": min(4 * 2**game.disks, 1024)},
            "training_options_share": 0.9,
            "validation_options": lambda game: {"max_steps": min(game.max_steps, 4096)},
            "validation_episodes": lambda game: 100 if game.has_chance else 1,
            "n_envs": 256,
            "batch_size": 512,
            "gamma": 0.99,
            "gae_lambda": 0.9,
            "ent_coef": 0.5,  # any less, and a detour that works is never given up
        },
        by_algorithm={
            "ppo": {"ent_coef": 0.2},
            "dqn": {
                "n_envs": 64,
                "batch_size": 128,
                "gamma": lambda game: 1 - 2 ** -min(game.disks, 10),
                "normalize_reward": False,
                "target_update_interval": 1024,
                "exploration_final_eps": 0.2,
            },
        },
    ),
    "BricRobo-v0": Preset(
        options={"split": "train"},
        shared={
            "steps": lambda game: 125_000 * game.circles * (game.blocks + 1),
            "encoder": "rover-centred",
            "validation_episodes": 2000,
            "gamma": 0.98,
            "gae_lambda": 0.85,
            "ent_coef": 0.1,
        },
        by_algorithm={
            "dqn": {"steps": lambda game: 50_000 * game.circles * (game.blocks + 1), "gamma": 0.95}
        },
    ),
    "WaTor-v0": Preset(
        shared={
            "steps": 7_000_000,
            "encoder": "turned-sea",
            "training_options": _default_sea_at_most,
            "validation_options": _default_sea_at_most,
            "validations": 7,
            "validation_episodes": 1000,
            "n_envs": 256,
            "n_steps": 96,
            "batch_size": 2048,
            "n_epochs": 2,
            "gamma": 0.88,  # what happens further off is mostly luck
            "gae_lambda": 0.4,
            "ent_coef": 0.03,
        },
        by_algorithm={"dqn": {"steps": 3_000_000, "batch_size": 512, "target_update_interval": 8192}},
    ),
    "Slide2048-v0": Preset(
        shared={
            "steps": lambda game: min(14_000_000, 3500 * game.size**3),
            "encoder": "tile-pairs",
            "net_arch": [256, 128],
            "gamma": 0.997,
            "gae_lambda": 0.6,
            "learning_rate": 1.5e-3,
        },
        by_algorithm={
            "dqn": {"steps": lambda game: min(4_000_000, 1000 * game.size**3), "gamma": 0.99},
            "ntuple": _NTUPLE,
        },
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
