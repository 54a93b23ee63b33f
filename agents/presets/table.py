"""How `train` learns any env that has a table."""

from pargym.agents.presets.base import ALGORITHM_DEFAULTS, Entries
from pargym.errors import one_of
from pargym.tabular.model import Model

TABLE_ALGO = "maskable-ppo"

_OF_GAMES_ONLY = ("training_options", "training_options_share", "encoder", "late_starts", "bfloat16")
_FEWEST_STEPS, _STEPS_A_MOVE, _MOST_STEPS = 8_000_000, 1000, 20_000_000


def table_entries(model: Model, algo: str) -> Entries:
    """Only the table's size is read."""
    defaults = ALGORITHM_DEFAULTS[one_of("algo for a table", algo, (TABLE_ALGO, "ppo"))]
    moves = len(model.observations) * model.actions.count
    return {name: value for name, value in defaults.items() if name not in _OF_GAMES_ONLY} | {
        "steps": min(_FEWEST_STEPS + _STEPS_A_MOVE * moves, _MOST_STEPS),
        "validations": 20,
        "net_arch": [64, 64],
        "n_envs": 1024,
        "batch_size": 4096,
        "gamma": 0.997,
        "ent_coef": 1.0,  # any less, and a detour that works is never given up
    }
