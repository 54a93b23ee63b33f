"""How `train` learns 2048."""

from pargym.agents.encoders.slide2048 import NearPairs, TilePairs
from pargym.agents.ntuple.tuples import default_tile_levels, default_tuples
from pargym.agents.presets.base import Entries, Preset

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


PRESET = Preset(
    shared={
        "steps": lambda game: min(14_000_000, 3500 * game.size**3),
        "encoder": "tile-pairs",
        "net_arch": [256, 128],
        "gamma": 0.997,
        "gae_lambda": 0.6,
        "learning_rate": 1.5e-3,
    },
    by_algorithm={
        "maskable-ppo": {
            "steps": lambda game: min(9_000_000, 3000 * game.size**3),
            "encoder": "near-pairs",
            "validation_episodes": lambda game: 200 if game.size <= 16 else 100,
            "optimizer": "muon",
            "weight_decay": 0.1,
            "bfloat16": True,
            "late_starts": 0.7,
            # A small board's short budget would hold too few large updates.
            "n_envs": lambda game: 512 if game.size < 16 else 1024,
            "batch_size": lambda game: 1024 if game.size < 16 else 4096,
            "learning_rate": 3e-3,
            "vf_coef": 4.0,  # so that the critic, and not only the actor, shapes the shared layers
        },
        "dqn": {"steps": lambda game: min(4_000_000, 1000 * game.size**3), "gamma": 0.99},
        "ntuple": _NTUPLE,
    },
    encoders={"tile-pairs": TilePairs, "near-pairs": NearPairs},
    zoo={"n_timesteps": 10_000_000, "gamma": 0.99},
)
