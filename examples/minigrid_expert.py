"""An expert for Minigrid: the shortest solution of each maze, with no code for any one of them.

It needs `pip install minigrid`. The expert sees the whole grid, so it suits a teacher for imitation.
"""

import argparse
from functools import partial
from typing import Any

import gymnasium as gym
from minigrid.wrappers import FullyObsWrapper, ImgObsWrapper

import pargym


def make_env(env_id: str) -> gym.Env[Any, Any]:
    """Minigrid pays by the clock, which is no part of a state. A cost of 1 a step asks for the same play."""
    env = ImgObsWrapper(FullyObsWrapper(gym.make(env_id)))
    return gym.wrappers.TransformReward(env, lambda reward: -1.0)


def state(env: Any) -> tuple[Any, ...]:
    """All that decides what happens next. It leaves out the step counter, and where things once lay."""
    carried = env.carrying.encode() if env.carrying else None
    return env.grid.encode().tobytes(), *map(int, env.agent_pos), env.agent_dir, carried


def expert_table(env_id: str, seeds: int) -> Any:
    return pargym.tabulate(partial(make_env, env_id), state=state, seeds=range(seeds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env", nargs="?", default="MiniGrid-DoorKey-5x5-v0")
    parser.add_argument("--seeds", type=int, default=20, help="how many mazes to solve")
    arguments = parser.parse_args()

    table = expert_table(arguments.env, arguments.seeds)
    expert, env = pargym.make_solver("optimal", table), make_env(arguments.env)
    for seed in range(arguments.seeds):
        (observation, _), memory, moves = env.reset(seed=seed), None, []
        terminated = truncated = False
        while not (terminated or truncated):
            action, memory = expert.predict(observation, memory)
            observation, _, terminated, truncated, _ = env.step(int(action))
            moves.append(env.get_wrapper_attr("actions")(action).name)
        print(f"seed {seed}: {'solved' if terminated else 'failed'} in {len(moves)} moves:", *moves)


if __name__ == "__main__":
    main()
