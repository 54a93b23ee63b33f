"""The three Stable-Baselines3 algorithms, as a job sees them. Only checking and starting load torch."""

import warnings
from contextlib import AbstractContextManager
from pathlib import Path

from pargym.agents.presets.base import make_encoder
from pargym.agents.training.hyperparams import Check
from pargym.agents.training.learners import Learner, Setup
from pargym.errors import UsageError, require

CHECKS: dict[str, Check] = {}
MAX_BUFFER_BYTES = 2**34
SLOW_STEP = 100_000  # cells of work in one step, from which the game, not the network, takes the time


def check(setup: Setup) -> None:
    require("train", "sb3_contrib")
    make_encoder(setup.hyperparams["encoder"], setup.game)
    setup.game_for("training")
    _check_memory(setup)
    _warn_if_slow(setup)
    if setup.device not in (None, "cpu", "auto"):
        from pargym.agents.training.sb3 import check_device

        check_device(setup.device)


def _check_memory(setup: Setup) -> None:
    params, space = setup.hyperparams, setup.game.observation_space()
    if setup.algo == "dqn":
        name, remedy = "buffer_size", "lower it, or use observation=compact"
        needed = 2 * params[name] * space.sample().nbytes
    else:  # it keeps the encoder's features, as float32
        name, remedy = "n_steps", "lower it, or n_envs"
        needed = params[name] * params["n_envs"] * 4 * make_encoder(params["encoder"], setup.game).size
    if needed > MAX_BUFFER_BYTES:
        raise UsageError(
            f"{name}={params[name]} needs {needed / 2**30:,.0f} GB of memory for observations, and the limit "
            f"is {MAX_BUFFER_BYTES // 2**30}; {remedy}"
        )


def _warn_if_slow(setup: Setup) -> None:
    share = setup.hyperparams["training_options_share"]
    played = {"training": setup.game_for("training"), "validation": setup.game_for("validation")}
    if share < 1 and setup.game.step_work > played["training"].step_work:
        played["training"] = setup.game
    for purpose, game in played.items():
        if game.step_work > SLOW_STEP:
            warnings.warn(
                f"each step in {purpose} works on about {game.step_work:,} cells, so progress will be very "
                f"slow; {purpose}_options can give it a smaller game",
                stacklevel=1,
            )


def uses(setup: Setup) -> list[str]:
    params = setup.hyperparams
    changes = setup.training_changes()
    aids = {
        f"training {changes}": bool(changes),
        "starts from the middle of its own episodes": params.get("late_starts"),
        "action masks": setup.algo != "ppo",
        "rewards divided by a running deviation of returns": params["normalize_reward"],
        "schedules that fall linearly to 0 over the budget": params["anneal"],
    }
    return [*make_encoder(params["encoder"], setup.game).uses, *(aid for aid, used in aids.items() if used)]


def start(setup: Setup, steps: int, checkpoint: Path | None) -> AbstractContextManager[Learner]:
    from pargym.agents.training.sb3 import learning

    return learning(setup, steps, checkpoint)
