"""How `train` learns Wa-Tor."""

from typing import Any

from pargym.agents.encoders.wator import TurnedSea
from pargym.agents.presets.base import Entries, Preset


def _default_sea_at_most(game: Any) -> Entries:
    """A step costs as much as the sea has cells, and the player sees only a window of them."""
    return {name: 40 for name in ("width", "height") if getattr(game, name) > 40}


PRESET = Preset(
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
    encoders={"turned-sea": TurnedSea},
    zoo={"n_timesteps": 2_000_000},
)
