"""How `train` learns Hanoi."""

from pargym.agents.encoders.hanoi import DiskRuns
from pargym.agents.presets.base import Preset

PRESET = Preset(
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
    encoders={"disk-runs": DiskRuns},
    zoo={"n_timesteps": 150_000},
)
