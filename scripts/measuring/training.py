"""What `pargym speed --training` times: each preset, beside its model in the stock loop of `learn`."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from pargym.agents.presets.base import preset_entries, preset_for
from pargym.agents.storage.checkpoints import MODEL
from pargym.agents.training.learners import Setup, algorithm
from pargym.envs.lookup import make_game
from pargym.scripts.measuring.cases import BOARD_GAMES, SEA, UNIT, unit
from pargym.scripts.measuring.timing import Case, meter

_ALGO = "maskable-ppo"
_MOVES_A_CALL = 20_000
_WARMING_CALLS = 50  # until its games are long, and most of its memory is in use


def presets(stack: ExitStack) -> Iterator[Case]:
    for env_id in (*BOARD_GAMES, SEA):
        yield from _pair(env_id, stack)
    yield unit()
    yield _ntuple(stack)


def _ntuple(stack: ExitStack) -> Case:
    game = make_game("Slide2048-v0")
    setup = Setup(game, "ntuple", preset_entries(game, "ntuple"), 0, None, None)
    learner = stack.enter_context(algorithm("ntuple").start(setup, 0, None))
    for _ in range(_WARMING_CALLS):
        learner.learn(_MOVES_A_CALL, 0)
    return Case(
        f"{game.id}, ntuple", meter(lambda: learner.learn(_MOVES_A_CALL, 0), _MOVES_A_CALL), UNIT, "moves"
    )


def _pair(env_id: str, stack: ExitStack) -> Iterator[Case]:
    game = make_game(env_id, preset_for(env_id).options)
    setup = Setup(game, _ALGO, params := preset_entries(game, _ALGO), 0, None, None)
    algorithm(_ALGO).check(setup)

    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.logger import Logger

    from pargym.agents.vec_env import make_vec_env

    stack.callback(torch.set_num_threads, torch.get_num_threads())
    torch.set_num_threads(1)
    learner, steps = (
        stack.enter_context(algorithm(_ALGO).start(setup, 0, None)),
        params["n_envs"] * params["n_steps"],
    )
    with tempfile.TemporaryDirectory() as folder:
        learner.save(Path(folder))
        envs = make_vec_env(setup.game_for("training"), n_envs=params["n_envs"], seed=0)
        model = MaskablePPO.load(Path(folder, MODEL), envs, device="cpu")
    model.set_logger(Logger(None, []))
    yield (
        stock := Case(
            f"{env_id}, model.learn", meter(lambda: model.learn(steps, reset_num_timesteps=False), steps)
        )
    )
    yield Case(f"{env_id}, pargym.train", meter(lambda: learner.learn(steps, 0), steps), stock.name)
