"""A table in each of the three interfaces. A game's table has no outcomes, and gives the game itself."""

from typing import TYPE_CHECKING, Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode, VectorEnv

from pargym.envs.game import Game
from pargym.envs.sources.source import EnvSource
from pargym.envs.table.interfaces import TableEnv, TableVectorEnv
from pargym.envs.table.simulator import Simulator
from pargym.errors import integer
from pargym.tabular.model import Model

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


def make(source: EnvSource) -> gym.Env[Any, Any]:
    if game := source.listed_game:
        return gym.make(game.id, max_episode_steps=_cut(source, game), **game.options())
    return TableEnv(_simulated(source))


def make_vec(source: EnvSource, num_envs: int, mode: AutoresetMode | str) -> VectorEnv[Any, Any, Any]:
    num_envs = integer("num_envs", num_envs, 1)
    if game := source.listed_game:
        settings: Any = {"autoreset_mode": mode, "max_episode_steps": _cut(source, game)}
        return gym.make_vec(game.id, num_envs, **settings, **game.options())
    return TableVectorEnv(_simulated(source), num_envs, mode)


def make_vec_env(source: EnvSource, n_envs: int, seed: int | None) -> "VecEnv":
    from pargym.agents.vec_env import GameVecEnv, TableVecEnv  # It loads torch.

    n_envs = integer("n_envs", n_envs, 1)
    envs: VecEnv
    if game := source.listed_game:
        envs = GameVecEnv(game, n_envs, max_episode_steps=_cut(source, game))
    else:
        envs = TableVecEnv(_simulated(source), n_envs)
    if seed is not None:
        envs.seed(seed)
    return envs


def _simulated(source: EnvSource) -> Model:
    assert source.table is not None
    Simulator.of(source.table).require_known_noise()
    return source.table


def _cut(source: EnvSource, game: Game) -> int | None:
    """The limit of a `TimeLimit` that was around the game."""
    return None if source.step_limit == game.max_steps else source.step_limit
