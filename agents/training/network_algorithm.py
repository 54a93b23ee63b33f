"""The three Stable-Baselines3 algorithms, as a job sees them. Only checking and starting load torch."""

from contextlib import AbstractContextManager
from pathlib import Path

from pargym.agents.presets.base import make_encoder
from pargym.agents.training.hyperparams import Check
from pargym.agents.training.learners import Learner, Setup
from pargym.errors import UsageError, require

CHECKS: dict[str, Check] = {}
MAX_BUFFER_BYTES = 2**34


def check(setup: Setup) -> None:
    require("train", "sb3_contrib")
    make_encoder(setup.hyperparams["encoder"], setup.game)
    setup.game_for("training")
    _check_memory(setup)
    if setup.device not in (None, "cpu", "auto"):
        from pargym.agents.training.sb3 import check_device

        check_device(setup.device)


def _check_memory(setup: Setup) -> None:
    params, space = setup.hyperparams, setup.game.observation_space()
    name = "buffer_size" if setup.algo == "dqn" else "n_steps"
    kept = 2 * params[name] if setup.algo == "dqn" else params[name] * params["n_envs"]
    if (needed := kept * space.sample().nbytes) > MAX_BUFFER_BYTES:
        raise UsageError(
            f"{name}={params[name]} needs {needed / 2**30:,.0f} GB of memory for observations, and the limit "
            f"is {MAX_BUFFER_BYTES // 2**30}; lower it, or use observation=compact"
        )


def uses(setup: Setup) -> list[str]:
    params = setup.hyperparams
    changes = setup.training_changes()
    aids = {
        f"training {changes}": bool(changes),
        "action masks": setup.algo != "ppo",
        "rewards divided by a running deviation of returns": params["normalize_reward"],
        "schedules that fall linearly to 0 over the budget": params["anneal"],
    }
    return [*make_encoder(params["encoder"], setup.game).uses, *(aid for aid, used in aids.items() if used)]


def start(setup: Setup, steps: int, checkpoint: Path | None) -> AbstractContextManager[Learner]:
    from pargym.agents.training.sb3 import learning

    return learning(setup, steps, checkpoint)
