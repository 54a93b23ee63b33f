"""The three Stable-Baselines3 algorithms, as a job sees them. Only checking and starting load torch."""

from contextlib import AbstractContextManager
from pathlib import Path

from pargym.agents.networks.agent import NetworkAgent
from pargym.agents.networks.encoders import make_encoder
from pargym.agents.training.learners import Learner, Setup
from pargym.envs.game import Game
from pargym.errors import require

WEIGHTS = "weights.npz"
MODEL = "model.zip"


def check(setup: Setup) -> None:
    require("train", "sb3_contrib")
    make_encoder(setup.hyperparams["encoder"], setup.game)
    setup.game_for("training")
    if setup.device not in (None, "cpu", "auto"):
        from pargym.agents.training.sb3 import check_device

        check_device(setup.device)


def uses(setup: Setup) -> list[str]:
    params = setup.hyperparams
    changes = ", ".join(f"{name}={value}" for name, value in params["training_options"].items())
    aids = {
        f"training with {changes} in {params['training_options_share']:.0%} of the envs": bool(changes),
        "action masks": setup.algo != "ppo",
        "rewards divided by a running deviation of returns": params["normalize_reward"],
        "schedules that fall linearly to 0 over the budget": params["anneal"],
    }
    return [*make_encoder(params["encoder"], setup.game).uses, *(aid for aid, used in aids.items() if used)]


def start(setup: Setup, steps: int, checkpoint: Path | None) -> AbstractContextManager[Learner]:
    from pargym.agents.training.sb3 import learning

    return learning(setup, steps, checkpoint)


def load(game: Game, checkpoint: Path) -> NetworkAgent:
    return NetworkAgent.load(checkpoint / WEIGHTS, game, archive=(checkpoint / MODEL).read_bytes())
