"""The three Stable-Baselines3 algorithms, as a job sees them. Only checking and starting load torch."""

import warnings
from contextlib import AbstractContextManager
from pathlib import Path

from pargym.agents.presets.base import make_encoder
from pargym.agents.training.hyperparams import Check
from pargym.agents.training.learners import BaseSetup, Learner, Setup
from pargym.errors import UsageError, require

CHECKS: dict[str, Check] = {}
MAX_BUFFER_BYTES = 2**34
SLOW_STEP = 100_000  # cells of work in one step, from which the game, not the network, takes the time


def check(setup: Setup) -> None:
    check_torch(setup)
    encoder = make_encoder(setup.hyperparams["encoder"], setup.game)
    setup.game_for("training")
    if setup.algo == "dqn":
        check_memory(setup, "buffer_size", 2 * setup.game.observation_space().sample().nbytes)
    else:  # it keeps the encoder's features, as float32
        check_memory(setup, "n_steps", 4 * encoder.size)
    _warn_if_slow(setup)


def check_torch(setup: BaseSetup) -> None:
    require("train", "sb3_contrib")
    if setup.device not in (None, "cpu", "auto"):
        from pargym.agents.training.sb3 import check_device

        check_device(setup.device)


def check_memory(setup: BaseSetup, name: str, bytes_a_step: int) -> None:
    """`name` is the hyperparameter that sets the buffer's size."""
    params, is_rollout = setup.hyperparams, name == "n_steps"
    needed = params[name] * bytes_a_step * (params["n_envs"] if is_rollout else 1)
    if needed > MAX_BUFFER_BYTES:
        remedy = "n_envs" if is_rollout else "use observation=compact"
        raise UsageError(
            f"{name}={params[name]} needs {needed / 2**30:,.0f} GB of memory for observations, and the limit "
            f"is {MAX_BUFFER_BYTES // 2**30}; lower it, or {remedy}"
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
    return [*make_encoder(setup.hyperparams["encoder"], setup.game).uses, *aids(setup)]


def aids(setup: BaseSetup) -> list[str]:
    params = setup.hyperparams
    changes = setup.training_changes()
    used = {
        f"training {changes}": bool(changes),
        "starts from the middle of its own episodes": params.get("late_starts"),
        "action masks": setup.algo != "ppo",
        "rewards divided by a running deviation of returns": params["normalize_reward"],
        "schedules that fall linearly to 0 over the budget": params["anneal"],
    }
    return [aid for aid, is_used in used.items() if is_used]


def start(setup: Setup, steps: int, checkpoint: Path | None) -> AbstractContextManager[Learner]:
    from pargym.agents.training.sb3 import DQNLearner, PPOLearner, learning

    return learning(DQNLearner if setup.algo == "dqn" else PPOLearner, setup, steps, checkpoint)
