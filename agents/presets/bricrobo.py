"""How `train` learns BricRobo."""

from pargym.agents.encoders.bricrobo import RoverAndField, RoverCentred
from pargym.agents.presets.base import Preset

PRESET = Preset(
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
        "maskable-ppo": {
            "steps": lambda game: 64_000 * game.circles * (game.blocks + 1),
            "encoder": "rover-and-field",
            "net_arch": [128, 128, 128],
            "optimizer": "muon",
            "weight_decay": 0.03,
            "bfloat16": True,
            "batch_size": 2048,
            "learning_rate": 4e-3,
            "gamma": 0.99,
            "vf_coef": 4.0,
            "ent_coef": 0.07,
        },
        "dqn": {"steps": lambda game: 50_000 * game.circles * (game.blocks + 1), "gamma": 0.95},
    },
    encoders={"rover-centred": RoverCentred, "rover-and-field": RoverAndField},
    zoo={"n_timesteps": 10_000_000, "env_kwargs": {"split": "train"}},
)
