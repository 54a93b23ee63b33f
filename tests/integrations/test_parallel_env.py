import copy
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec

from pargym import load_agent
from pargym.envs.wator import parallel_env
from pargym.solvers import list_solvers, make_solver

UP, RIGHT, DOWN, LEFT, STAY = range(5)
MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1), (0, 0)]


def sea_of(*rows, **options):
    env = parallel_env(width=len(rows[0]), height=len(rows), render_mode="ansi", **options)
    env.reset(seed=0, options={"world": "\n".join(rows)})
    return env


def act(env, *actions):
    return env.step(dict(zip(env.agents, actions, strict=True)))


# No episode uses up all the possible ids, which PettingZoo remarks on.
@pytest.mark.filterwarnings(
    "error", "ignore:No agents present but not all", "ignore:an episode was cut short"
)
@pytest.mark.parametrize("options", [{}, {"observation": "compact", "max_steps": 12}, {"max_agents": 40}])
def test_pettingzoo_accepts_it(options):
    def make():
        return parallel_env(width=12, height=10, fish_density=0.5, shark_breed_time=3, **options)

    env = make()
    env.action_space("shark_0").seed(0)
    parallel_api_test(env)
    parallel_seed_test(make)


@pytest.mark.filterwarnings("ignore")
def test_it_converts_to_an_aec_env():
    api_test(parallel_to_aec(parallel_env(width=8, height=8, shark_breed_time=2, max_steps=6)), num_cycles=50)


@pytest.mark.parametrize("observation", ["compact", "onehot"])
@pytest.mark.parametrize("seed", range(5))
def test_a_lone_shark_lives_the_single_envs_episode(observation, seed):
    options = {"width": 6, "height": 4, "shark_breed_time": 99, "max_steps": 25, "observation": observation}
    world = {"world": "f..f..\n.@...f\n...f..\nf....."}
    single, parallel = gym.make("WaTor-v0", player_max_energy=5, **options), parallel_env(**options)
    single.action_space.seed(seed)
    expected, got = single.reset(seed=seed, options=world), parallel.reset(seed=seed, options=world)
    while True:
        *values, info = (part["shark_0"] for part in got)
        np.testing.assert_equal(values, list(expected[:-1]))
        for key in ("action_mask", "illegal", "is_success", "energy"):
            np.testing.assert_equal(info[key], expected[-1][key])
        if not parallel.agents:
            break
        action = single.action_space.sample()
        expected, got = single.step(action), act(parallel, action)


@pytest.mark.parametrize("seed", range(4))
def test_a_crowd_follows_the_rules_written_plainly(seed):
    height, width, random = 6, 7, np.random.default_rng(seed)
    rows = ["".join(row) for row in random.choice(list(".fS"), (height, width), p=[0.2, 0.6, 0.2])]
    env = sea_of(*rows, shark_breed_time=4, fish_breed_time=1, view_radius=1, observation="compact")
    starts = map(tuple, np.argwhere(env.state() == 2))
    sharks = {name: (place, 5, 0) for name, place in zip(env.agents, starts, strict=True)}
    born = len(sharks)
    for _ in range(30):
        if not env.agents:
            break
        sea, actions = env.state(), {name: random.integers(5) for name in env.agents}
        seen, young = sea.copy(), {}
        observations, rewards, terminations, _, infos = env.step(actions)
        for name, (place, energy, age) in sorted(sharks.items(), key=lambda item: item[1]):
            target = tuple(np.add(place, MOVES[actions[name]]) % (height, width))
            illegal = target != place and seen[target] == 2
            blocked = target != place and not illegal and sea[target] == 2
            target = place if illegal or blocked else target
            ate, breeds = sea[target] == 1, target != place and age + 1 >= 4
            sea[place], sea[target] = 2 * breeds, 2
            young |= {name: place} if breeds else {}
            sharks[name] = target, min(energy + 3, 5) if ate else energy - 1, 0 if breeds else age + 1
            assert (rewards[name], infos[name]["illegal"], infos[name]["blocked"]) == (ate, illegal, blocked)
            assert terminations[name] == (sharks[name][1] == 0)
        for parent in [name for name in sharks if name in young]:  # numbered in their parents' order
            sharks[f"shark_{born}"] = young[parent], 5, 0
            born += 1
        sharks = {name: shark for name, shark in sharks.items() if shark[1]}

        assert env.agents == list(sharks)
        assert set(map(tuple, np.argwhere(env.state() == 2))) == {place for place, _, _ in sharks.values()}
        for name, ((y, x), energy, age) in sharks.items():
            window = np.roll(env.state(), (1 - y, 1 - x), (0, 1))[:3, :3]
            assert observations[name].tolist() == [*window.flat, energy, min(age, 15)]
    assert born > "".join(rows).count("S")


def test_the_first_shark_row_by_row_gets_a_contested_fish():
    env = sea_of(".....", "SfS..", ".....")
    _, rewards, _, _, infos = act(env, RIGHT, LEFT)
    assert rewards == {"shark_0": 1, "shark_1": 0}
    assert (infos["shark_1"]["blocked"], infos["shark_1"]["illegal"]) == (True, False)
    assert env.render() == ".....\n.SS..\n....."


def test_a_newborn_is_in_all_five_dicts_and_a_starved_shark_too():
    env = sea_of("S..", "...", "...", shark_breed_time=1, shark_initial_energy=1)
    step = act(env, RIGHT)
    assert all(list(part) == ["shark_0", "shark_1"] for part in step)
    assert step[2] == {"shark_0": True, "shark_1": False}
    assert env.agents == ["shark_1"]
    assert env.render() == "S..\n...\n..."


def test_running_short_of_ids_truncates_without_success():
    env = sea_of("S....", ".....", ".....", shark_breed_time=1, max_agents=3)
    with pytest.warns(UserWarning, match="max_agents=3 left too few ids") as caught:
        _, _, terminations, truncations, infos = act(env, RIGHT)
    assert caught[0].filename == __file__
    assert (terminations, truncations, env.agents) == ({"shark_0": False}, {"shark_0": True}, [])
    assert not infos["shark_0"]["is_success"]
    with pytest.raises(ResetNeeded):
        env.step({})


@pytest.mark.parametrize("name", [*list_solvers("WaTor-v0"), "pretrained"])
def test_a_solver_or_an_agent_drives_every_shark_legally(name):
    env = parallel_env(width=12, height=12, max_steps=15)
    policy = load_agent(name, env=env) if name == "pretrained" else make_solver(name, env, seed=0)
    observations, _ = env.reset(seed=0)
    assert len(env.agents) == round(0.05 * 144)
    while env.agents:
        actions, _ = policy.predict(np.stack([observations[agent] for agent in env.agents]))
        observations, _, _, _, infos = act(env, *actions)
        assert not any(info["illegal"] for info in infos.values())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env: env.step({"shark_0": 1}), "shark_1 has no action"),
        (lambda env: env.step({"shark_0": 1, "shark_1": 5}), "action must be"),
        (lambda env: env.step([1, 1]), "actions must be a dict"),
        (lambda env: env.reset(seed=-1), "seed must be"),
        (lambda env: env.reset(seed=1, options={"world": "...\n.f.\n..."}), "at least one S"),
        (lambda env: env.reset(seed=1), "no shark"),
    ],
)
def test_bad_input_changes_nothing(call, message):
    env = sea_of("S.f", "f..", ".S.")
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match=message):
        call(env)
    np.testing.assert_equal(act(env, DOWN, STAY), act(twin, DOWN, STAY))


@pytest.mark.parametrize("options", [{"player_max_energy": 9}, {"max_agents": 159}, {"disks": 3}])
def test_bad_options_are_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        parallel_env(**options)


@pytest.mark.parametrize("mode", ["rgb_array", "human"])
def test_it_draws(mode):
    env = parallel_env(width=8, height=8, render_mode=mode)
    with pytest.raises(ResetNeeded):
        env.render()
    env.reset(seed=0)
    first = env.render()
    act(env, *[UP] * env.num_agents)
    assert mode == "human" or (first != env.render()).any()
    env.close()


def test_pettingzoo_is_needed_only_when_it_is_used():
    script = "import sys; sys.modules['pettingzoo'] = None; import pargym.envs.wator as w; w.parallel_env()"
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert 'pip install ".[pettingzoo]"' in error
