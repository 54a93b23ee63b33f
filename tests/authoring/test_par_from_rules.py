"""A registered game with no solver gets `optimal` from its rules."""

import importlib
from dataclasses import dataclass
from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from doc_examples import ROOT, run_example

import pargym
from pargym import UsageError, compare, tabulate
from pargym.authoring import Game, build_engine, inline, random_below

ROLL, HOLD = range(2)
SHORT = {"goal": 20, "observation": "compact"}


@pytest.fixture
def pig(register, monkeypatch):
    """Imported, so that its compiled rules are cached."""
    monkeypatch.syspath_prepend(ROOT / "examples")
    module = importlib.import_module("pig")
    register("Pig-v0", module.Pig)
    return module


@cache
def pig_values(bank, turn, left):
    """Of rolling and of holding, in Pig to 20 with so many steps left."""

    def best(bank, turn):
        return max(pig_values(bank, turn, left - 1)) if left > 1 else 0

    rolls = (-1 if bank + turn + die >= 20 else best(bank, turn + die) for die in range(2, 7))
    return (best(bank, 0) - 1 + sum(rolls)) / 6, best(bank + turn, 0) - 1


def test_pig_has_its_known_answers(pig):
    assert tabulate("Pig-v0", env_kwargs=SHORT).evaluate("optimal").mean == pytest.approx(-2.663405, abs=1e-6)
    found = tabulate("Pig-v0", env_kwargs={"observation": "compact"}).evaluate(pig.hold_at_20)
    assert (found.mean, found.mean + found.gap) == pytest.approx((-12.637, -12.545), abs=5e-4)


@pytest.mark.slow
def test_the_example_runs(register, tmp_path):
    assert "-12.6368" in run_example("pig.py", folder=tmp_path)
    assert (tmp_path / "pig.png").exists()


def test_optimal_is_par_with_regrets(pig):
    result = compare("Pig-v0", {"timid": lambda seen: int(seen[1] > 0)}, episodes=300, env_kwargs=SHORT)
    gap = tabulate("Pig-v0", env_kwargs=SHORT).evaluate(lambda seen: int(seen[1] > 0)).gap
    assert result.par == "optimal"
    assert result["optimal"].interval[0] < -2.663405 < result["optimal"].interval[1]
    assert not result["optimal"].regrets.any()
    assert result["timid"].regrets.mean() == pytest.approx(gap, rel=0.05)


@pytest.mark.parametrize("limit", [{"max_steps": 6}, {"max_episode_steps": 6}])
def test_regret_is_measured_within_the_step_limit(pig, limit):
    """Holding at once costs 1 a step, so its whole gap is known."""
    gap = max(pig_values(0, 0, 6)) + 6
    env = gym.make("Pig-v0", **SHORT, **limit)
    assert compare(env, {"hold": lambda _: HOLD}, episodes=3)["hold"].regrets == pytest.approx([gap] * 3)
    assert tabulate(env).evaluate(lambda _: HOLD).gap == pytest.approx(gap)

    recorded = pargym.record_regret(env)
    recorded.reset(seed=0)
    regrets = [recorded.step(HOLD)[4]["regret"] for _ in range(6)]
    expected = [max(values := pig_values(0, 0, left)) - values[HOLD] for left in range(6, 0, -1)]
    assert regrets == pytest.approx(expected)


@inline
def reset_fork(config, cells, slot):
    cells[0] = 0


@inline
def step_fork(config, cells, slot, action, legal):
    """Action 0 takes 1 and ends the game. Action 1 walks on, and the third such step wins 10."""
    cells[0] = 3 if action == 0 else cells[0] + (random_below(slot, 2) if cells[0] == 0 else 1)
    return 1 if action == 0 else 10 * (cells[0] == 3)


@inline
def legal_fork(config, observation):
    return 0 if observation[0] == 3 else 0b11


@inline
def status_fork(config, cells, slot, info_values):
    slot.legal = legal_fork(config, cells)
    slot.terminated = cells[0] == 3


class Fork(Game):
    """The first step forward fails half the time, so when time runs short it is best to give up."""

    engine = build_engine(
        "Fork", reset=reset_fork, step=step_fork, update_status=status_fork, legal_actions=legal_fork
    )
    levels = np.array([5])
    action_names = ("quit", "walk")

    def is_valid(self, position):
        return True


def test_optimal_counts_its_steps(register):
    register("Fork-v0", Fork)
    options = {"max_steps": 4, "observation": "compact"}
    solver, state, actions = pargym.make_solver("optimal", "Fork-v0", env_kwargs=options), None, []
    for begins in (True, False, False, True):
        action, state = solver.predict([0], state, episode_start=np.array([begins]))
        actions.append(int(action))
    assert actions == [1, 1, 0, 1]
    result = compare("Fork-v0", ["optimal"], episodes=40, env_kwargs=options)["optimal"]
    assert set(result.returns) == {1, 10}
    assert not result.regrets.any()
    assert tabulate("Fork-v0", env_kwargs=options).evaluate(solver).mean == 0.75 * 10 + 0.25
    with pytest.raises(UsageError, match=r"cannot reach \[4\]"):
        solver.predict([4])


def test_a_game_that_has_no_table_says_why_it_has_no_par(register):
    register("Fork-v0", type("Vast", (Fork,), {"estimated_positions": lambda self: 10**9}))
    result = compare("Fork-v0", episodes=2)
    assert (result.par, pargym.list_solvers("Fork-v0")) == (None, ["random"])
    assert "5,000,000 positions" in " ".join(str(result).split())


TIGER, HEARD = range(2)
LISTEN = 2


@inline
def reset_tiger(config, cells, slot):
    cells[TIGER], cells[HEARD] = random_below(slot, 2), 2


@inline
def step_tiger(config, cells, slot, action, legal):
    if action == LISTEN:
        cells[HEARD] = cells[TIGER] if random_below(slot, 100) < 85 else 1 - cells[TIGER]
        return -1
    reward = -100 if action == cells[TIGER] else 10
    reset_tiger(config, cells, slot)
    return reward


@inline
def legal_tiger(config, observation):
    return 0b111


@inline
def status_tiger(config, cells, slot, info_values):
    slot.legal = 0b111


@inline
def observe_tiger(config, cells, slot, out):
    out[0] = cells[HEARD]


@dataclass(frozen=True, kw_only=True)
class Tiger(Game):
    engine = build_engine(
        "Tiger",
        reset=reset_tiger,
        step=step_tiger,
        update_status=status_tiger,
        legal_actions=legal_tiger,
        observe=observe_tiger,
    )
    levels, cell_shape = np.array([3]), (2,)
    action_names = ("left", "right", "listen")

    def is_valid(self, position):
        return True


@pytest.mark.parametrize(("steps", "best"), [(3, 2.72), (5, 3.60915)])
def test_par_does_not_peek_at_the_tiger(register, steps, best):
    register("Tiger-v0", Tiger)
    options = {"max_steps": steps}
    assert 'give pargym.tabulate("Tiger-v0")' in " ".join(
        str(compare("Tiger-v0", env_kwargs=options)).split()
    )
    table = tabulate("Tiger-v0", env_kwargs=options)
    assert table.hidden
    assert table.make().unwrapped.game == table.make_vec(2).game
    assert table.evaluate("optimal").mean == pytest.approx(best, abs=1e-5)
    result = compare(table, {"listen": lambda _: LISTEN}, episodes=300)
    assert result["optimal"].interval[0] < best < result["optimal"].interval[1]
    assert result["listen"].regrets.mean() == pytest.approx(best + steps, rel=0.15)
