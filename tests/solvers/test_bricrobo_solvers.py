import numpy as np
import plain
import pytest
from playing import make, positions

from pargym.envs.batch import Batch
from pargym.envs.engine import LOOK, SKIP, SUCCESS
from pargym.envs.lookup import make_game
from pargym.solvers import make_solver

EXAMPLE = {"blocks": {"green": (0, 0), "black": (1, 1), "blue": (2, 1), "red": (3, 3)}}
WIDE = {"field": ("RGBYR", "GBYRG", "BYRGB", "YRGBY", "RRGGB"), "entry_row": 0}


def test_the_worked_example():
    env = make("BricRobo-v0")
    maze, (observation, _) = make_solver("maze", env), env.reset(options=EXAMPLE)
    assert maze.distances(observation).tolist() == [3, 8, 7, 8, 2, 3, 6, 7, 1, 2, 5, 6, 2, 3, 4, 5, 0, 7]
    assert maze.route(observation) == [8, 9]
    assert make_solver("optimal", env).action_values(observation).max() == 22
    visited, total, terminated = [], 0, False
    while not terminated:
        action = maze.predict(observation)[0]
        observation, reward, terminated, *_ = env.step(action)
        visited.append("down" if action == 4 else observation[-2])
        total += reward
    assert visited == [8, 9, 10, "down", 14, 15, 14, 13, "down", 12, 8, 4, 0, 1, 2, "down", 3, 17]
    assert total == 22


@pytest.mark.slow
def test_maze_on_every_default_layout():
    game = make_game("BricRobo-v0", {"observation": "compact"})
    maze, batch = make_solver("maze", game), Batch(game, 70_590)
    batch.reset()
    batch.cells[:] = list(plain.bricrobo_layouts(3))
    outputs, lost, live = (
        batch.run(np.full(batch.size, LOOK)),
        np.zeros(batch.size, bool),
        np.arange(batch.size),
    )
    for _ in range(100):
        commands, seen = np.full(batch.size, SKIP), outputs.compact[live]
        commands[live] = maze.predict(seen)[0]
        colour_under = np.append(game.config["colour"][0, :16], [-1, -1])[seen[:, -2]]
        lost[live] |= np.array([not route for route in maze.route(seen)]) & (colour_under != seen[:, -1])
        live = np.flatnonzero(~batch.run(commands, outputs).flags[SUCCESS])
    assert (lost.sum(), len(live)) == (4512, 3574)
    assert batch.slots["steps"][~lost].mean() == pytest.approx(19.56, abs=0.005)


@pytest.mark.parametrize(
    ("blocks", "count", "steps"),
    [
        (1, 675, 6216),
        (2, 10_710, 147_605),
        (3, 70_590, 1_299_712),
        pytest.param(4, 162_000, 3_767_509, marks=pytest.mark.slow),
    ],
)
def test_the_known_sums_of_optimal_steps(blocks, count, steps):
    optimal = make_solver("optimal", "BricRobo-v0", env_kwargs={"blocks": blocks})
    returns = optimal.action_values(list(plain.bricrobo_layouts(blocks))).max(axis=1)
    assert len(returns) == count
    assert (10 * (blocks + 1) - returns).sum() == steps


def test_optimal_finds_the_plain_searchs_length_from_any_position_of_a_larger_field():
    optimal = make_solver("optimal", "BricRobo-v0", env_kwargs={"blocks": 1, **WIDE})
    for position in positions("BricRobo-v0", 3, 60, blocks=1, **WIDE)[::13]:
        twin, rewards, promised = plain.BricRobo(position, **WIDE), [], optimal.action_values(position).max()
        while not twin.over():
            rewards.append(twin.step(optimal.predict(twin.observation())[0]))
        assert len(rewards) == plain.fewest_steps(lambda o: plain.BricRobo(o, **WIDE), position, 5)
        assert sum(rewards) == promised


def test_each_value_is_the_reward_plus_the_best_value_after_it():
    optimal = make_solver("optimal", "BricRobo-v0")
    for position in positions("BricRobo-v0", 5, 60):
        for action, value in enumerate(optimal.action_values(position)):
            twin = plain.BricRobo(position)
            assert value == twin.step(action) + optimal.action_values(twin.observation()).max()


def test_optimal_refuses_an_observation_that_is_no_position():
    with pytest.raises(ValueError, match="black block"):
        make_solver("optimal", "BricRobo-v0").predict([1, 1, 2, 5] + [0] * 14)
