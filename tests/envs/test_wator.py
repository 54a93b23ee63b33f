from collections import Counter

import numpy as np
import plain
import pytest
from playing import make
from scipy.stats import chisquare

from pargym.envs.wator import World
from pargym.solvers.plain.sea import Creature, Sea

KINDS = ["water", "fish", "shark", "player"]
RULES = [
    {},
    {"shark_max_energy": None},
    {"fish_breed_time": 1, "shark_breed_time": 1, "shark_initial_energy": 7},
]
SIZES = [(3, 3), (7, 4), (3, 20), (64, 3), (131, 5)]


def chooser(stream):
    """Makes the plain sea's choices from the same random stream as the compiled one."""
    words = plain.splitmix(stream)
    return lambda options: options[((next(words) >> 32) * 12 >> 32) % len(options)]


def creatures_of(state):
    cells = enumerate(zip(*state["cells"], strict=True))
    width = state["env_kwargs"]["width"]
    return {divmod(k, width): Creature(KINDS[kind], age, energy) for k, (kind, age, energy) in cells if kind}


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize(("width", "height"), SIZES)
def test_a_tick_is_the_plain_tick(width, height, rules):
    def creatures():
        cells = {(y, x): world.cell(x, y) for y in range(height) for x in range(width)}
        return {place: Creature(*cell) for place, cell in cells.items() if cell.kind != "water"}

    world = World(width, height, seed=0, **rules)
    world.populate(0.5, 0.15)
    sea = Sea(width, height, creatures(), choose=chooser(int(world._owner["stream"][0])), **rules)
    for _ in range(20):
        world.tick()
        sea.tick()
        assert creatures() == sea.creatures


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize(("width", "height"), SIZES)
def test_the_env_follows_the_plain_rules_cell_for_cell(width, height, rules):
    def ahead(cell, action):
        down, right = [*plain.STEPS, (0, 0)][action]
        return (cell[0] + down) % height, (cell[1] + right) % width

    options = {"width": width, "height": height, "fish_density": 0.5, "shark_density": 0.15, "max_steps": 25}
    env, random = (
        make("WaTor-v0", view_radius=2, player_max_energy=9, **options, **rules),
        np.random.default_rng(0),
    )
    for seed in range(5):
        env.reset(seed=seed)
        state = env.get_state()
        sea = Sea(width, height, creatures_of(state), choose=chooser(int(state["stream"], 16)), **rules)
        for step in range(1, 26):
            action, (here,), wild = int(random.integers(5)), sea.cells_of("player"), sea.cells_of("shark")
            illegal = sea.kind_at(ahead(here, action)) == "shark"
            target = here if illegal else ahead(here, action)
            ate = sea.kind_at(target) == "fish"
            sea.shark_moves(here, target, max_energy=9)
            here, age, energy = target, sea.creatures[target].age, sea.creatures[target].energy
            if energy:
                for cell in wild:
                    sea.shark_acts(cell)
                for cell in sea.cells_of("fish"):
                    sea.fish_acts(cell)

            observation, reward, terminated, truncated, info = env.step(action)
            assert creatures_of(env.get_state()) == sea.creatures
            assert (reward, terminated, info["illegal"], info["energy"]) == (ate, not energy, illegal, energy)
            assert truncated == info["is_success"] == (step == 25 and energy > 0)
            assert (info["fish"], info["sharks"]) == (
                len(sea.cells_of("fish")),
                len(sea.cells_of("shark")) + 1,
            )
            window = [
                ((here[0] + r) % height, (here[1] + c) % width) for r in range(-2, 3) for c in range(-2, 3)
            ]
            assert observation.tolist() == [
                *(min(KINDS.index(sea.kind_at(p)), 2) for p in window),
                energy,
                min(age, 15),
            ]
            assert info["action_mask"].tolist() == [
                terminated or sea.kind_at(ahead(here, a)) != "shark" for a in range(5)
            ]
            if terminated:
                break


def test_the_player_can_die_on_the_last_step():
    env = make("WaTor-v0", width=3, height=3, max_steps=5)
    env.reset(options={"world": "...\n.@.\n..."})
    steps = [env.step(4) for _ in range(5)]
    assert [step[2] for step in steps] == [False] * 4 + [True]
    assert not steps[-1][4]["is_success"]


def test_energy_and_age_are_capped_only_in_the_observation():
    env = make("WaTor-v0", width=3, height=3, shark_initial_energy=100, player_max_energy=100)
    env.reset(options={"world": "...\n.@.\n..."})
    observation, *_, info = [env.step(4) for _ in range(20)][-1]
    assert (*observation[-2:], info["energy"]) == (31, 15, 80)


def test_an_earlier_cut_brings_no_success():
    import gymnasium as gym

    envs = gym.make_vec("WaTor-v0", 2, max_episode_steps=2)
    envs.reset(seed=0)
    *_, truncated, infos = [envs.step([4, 4]) for _ in range(2)][-1]
    assert truncated.all()
    assert not infos["is_success"].any()


def test_a_reset_puts_the_player_anywhere():
    env = make("WaTor-v0", width=4, height=3, render_mode="ansi")
    places = Counter()
    for seed in range(1200):
        env.reset(seed=seed)
        places[env.render().index("@")] += 1
    assert len(places) == 12
    assert chisquare(list(places.values())).pvalue > 0.001


def test_a_lone_fish_moves_one_cell_in_any_direction():
    places = Counter()
    for seed in range(800):
        world = World(5, 4, seed)
        world.place_fish(5, -4)  # wraps to the corner
        world.tick()
        y, x = np.argwhere(world.kinds())[0]
        places[x, y] += 1
        assert world.cell(x, y) == ("fish", 1, 0)
    assert places.keys() == {(0, 3), (1, 0), (0, 1), (4, 0)}
    assert chisquare(list(places.values())).pvalue > 0.001


def test_a_shark_starves_on_the_turn_after_its_energy_is_gone():
    world = World(3, 3)
    world.place_shark(1, 1)
    world.run(5)
    assert world.stats() == (0, 1, 8)
    world.tick()
    assert world.stats() == (0, 0, 9)


def test_fish_act_before_sharks_and_one_that_stays_only_ages():
    world = World.from_text("fff\nfSf\nfff", seed=0, fish_breed_time=1, shark_max_energy=None)
    world.tick()
    assert world.stats() == (7, 1, 1)
    assert world.cell(1, 1).kind == "water"
    cells = Counter(world.cell(x, y) for x in range(3) for y in range(3))
    assert cells == {("fish", 1, 0): 7, ("shark", 1, 8): 1, ("water", 0, 0): 1}


def test_populate_is_exact_uniform_and_spares_what_is_there():
    fish, sharks, ages = np.zeros(12), np.zeros(12), Counter()
    for seed in range(1000):
        world = World(4, 3, seed)
        world.place_shark(0, 0)
        world.populate(0.5, 0.25)
        assert world.stats() == (6, 4, 2)
        assert world.cell(0, 0) == ("shark", 0, 5)
        fish += world.kinds().ravel() == 1
        sharks += world.kinds().ravel() == 2
        ages[world.cell(3, 2)] += 1
    assert min(chisquare(fish[1:]).pvalue, chisquare(sharks[1:]).pvalue) > 0.001
    for cells in ([("fish", age, 0) for age in range(3)], [("shark", age, 5) for age in range(8)]):
        assert chisquare([ages.pop(cell) for cell in cells]).pvalue > 0.001
    assert ages.keys() == {("water", 0, 0)}


def test_the_cap_on_energy_is_what_keeps_both_species_alive():
    def lasts(seed, **rules):
        world = World(40, 40, seed, **rules)
        world.populate(0.2, 0.05)
        world.run(1000)
        return min(world.stats()[:2]) > 0

    assert sum(map(lasts, range(20))) >= 16
    assert sum(lasts(seed, shark_max_energy=None) for seed in range(20)) <= 2


@pytest.mark.parametrize("text", ["f..\n.S.\n...", "\ufeff\r\n F..  \r\n.s.\t\r\n...\r\n\r\n"])
def test_text_reads_the_same_however_it_was_typed(text):
    assert str(World.from_text(text)) == "f..\n.S.\n..."


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n...\n.x.\n...", "line 3, column 2: 'x'"),
        ("...\n.@.\n...", "line 2, column 2: '@'"),
        ("...\n..\n...", "line 2, column 3"),
        ("...\n\n...\n...", "line 2, column 1"),
        ("..\n..", "2 wide and 2 high"),
        (" \n", "empty"),
    ],
)
def test_bad_text_is_refused_with_its_place(text, cause):
    with pytest.raises(ValueError, match=cause):
        World.from_text(text)


@pytest.mark.parametrize("world", ["...\n...\n...", "@..\n.@.\n...", "....\n.@..\n....", 5])
def test_a_bad_position_is_refused(world):
    with pytest.raises(ValueError, match="world must"):
        make("WaTor-v0", width=3, height=3).reset(options={"world": world})


def test_a_world_refuses_bad_input_and_stays_as_it_was():
    world = World.from_text("fff\nfff\n...")
    with pytest.raises(ValueError, match="water for 3"):
        world.populate(0.3, 0.2)
    with pytest.raises(ValueError, match="integers"):
        world.place_shark(0.5, 0)
    assert str(world) == "fff\nfff\n..."
    with pytest.raises(ValueError, match="width"):
        World(4097, 3)
    with pytest.raises(TypeError, match="view_radius"):
        World(3, 3, view_radius=2)
