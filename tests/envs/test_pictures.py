"""The observations "grid" and "pixels"."""

import copy
import subprocess
import sys
import warnings
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from playing import make, make_vec, positions

from pargym.envs.encoding import CHANNELS_FIRST, PICTURES
from pargym.envs.game import Game
from pargym.envs.hanoi.game import Hanoi
from pargym.envs.lookup import make_game
from pargym.envs.painter import Painter
from pargym.envs.picture import Picture, tile
from pargym.errors import UsageError
from pargym.games import OUR_GAMES
from pargym.solvers import make_solver

LARGE_FIELD = ["RRRRGGGG"] * 4 + ["BBBBYYYY"] * 4
SIZES = [
    *((env_id, {}) for env_id in OUR_GAMES),
    ("Hanoi-v0", {"disks": 20}),
    ("Hanoi-v0", {"disks": 13, "pegs": 5}),
    ("Hanoi-v0", {"disks": 1, "pegs": 4}),
    ("BricRobo-v0", {"field": LARGE_FIELD, "entry_row": 7}),
    ("BricRobo-v0", {"field": ["RRGG", "BBYY"] * 4}),
    ("Slide2048-v0", {"rows": 6, "cols": 5}),
    ("Slide2048-v0", {"rows": 2, "cols": 3}),
    ("WaTor-v0", {"view_radius": 1}),
    ("WaTor-v0", {"view_radius": 15}),
]


@pytest.fixture(params=PICTURES)
def form(request):
    return request.param


@pytest.mark.parametrize(("env_id", "options"), SIZES)
def test_every_change_of_an_entry_shows_and_reads_back(env_id, options, form):
    game = make_game(env_id, options | {"observation": form})
    random = np.random.default_rng(0)
    compact = np.tile(random.integers(game.levels), (game.levels.sum(), 1))
    for row, (entry, value) in enumerate((k, v) for k, n in enumerate(game.levels) for v in range(n)):
        compact[row, entry] = value
    compact = np.unique(
        np.vstack([compact[-400:], random.integers(game.levels, size=(20, len(game.levels)))]), axis=0
    )
    pictures = game.encode(compact, form)
    assert pictures[0] in game.observation_space()
    assert len({picture.tobytes() for picture in pictures}) == len(compact)
    assert np.array_equal(game.compact(pictures), compact)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("env_id", OUR_GAMES)
def test_the_episodes_are_those_of_the_compact_form(env_id, form, mode):
    settings = {"max_steps": 4, "autoreset_mode": mode}
    drawn, plain = (
        gym.make_vec(env_id, 3, observation=form, num_threads=2, **settings),
        make_vec(env_id, 3, **settings),
    )
    env, game = gym.make(env_id, observation=form), plain.game
    assert np.array_equal(drawn.reset(seed=0)[0], game.encode(plain.reset(seed=0)[0], form))
    env.reset(seed=0)
    env = copy.deepcopy(env)
    for step, actions in enumerate(np.random.default_rng(0).integers(4, size=(10, 3))):
        ours, theirs = drawn.step(actions), plain.step(actions)
        assert np.array_equal(ours[0], game.encode(theirs[0], form))
        assert step > 2 or np.array_equal(env.step(actions[0])[0], ours[0][0])
        for row in np.flatnonzero(theirs[4].get("_final_obs", ())):
            assert np.array_equal(game.compact(ours[4]["final_obs"][row])[0], theirs[4]["final_obs"][row])


def test_gymnasium_finds_nothing_to_warn_of(form):
    with warnings.catch_warnings(action="error"):
        check_env(gym.make("BricRobo-v0", observation=form).unwrapped, skip_render_check=True)


def plain_grid(game, cells):
    """Each game's planes, as the manual gives them."""
    if game.id == "Hanoi-v0":
        return [[[peg == place for place in range(game.pegs)] for peg in cells]]
    if game.id == "Slide2048-v0":
        return [cells.reshape(game.grid) == exponent for exponent in range(game.size + 2)]
    if game.id == "WaTor-v0":
        window = cells[:-2].reshape(game.view_side, -1)
        return [window == 1, window == 2, 0 * window + cells[-2] / 31, 0 * window + cells[-1] / 15]
    letters, blocks = np.array(list(map(list, game.field))), cells[:-2].reshape(game.grid)
    circles, (rover, load) = np.arange(game.circles).reshape(game.grid), cells[-2:]
    return [
        *(letters == letter for letter in "RGBY"),
        *(blocks == block for block in range(1, 6)),
        circles == rover,
        (circles == game.entry) & (rover == game.start),
        *(np.full(game.grid, load == block) for block in range(1, 5)),
    ]


@pytest.mark.parametrize(("env_id", "options"), SIZES)
def test_a_grid_is_laid_out_as_the_board_is(env_id, options):
    game, compact = make_game(env_id, options), positions(env_id, 4, 20, **options)
    expected = np.array([plain_grid(game, cells) for cells in compact], np.float32)
    np.testing.assert_array_equal(game.encode(compact, "grid"), expected, strict=True)


@pytest.mark.parametrize(("disks", "pegs"), [(4, 3), (20, 3), (18, 4), (13, 5)])
def test_each_disk_is_drawn_on_its_peg_and_wider_than_the_one_above(disks, pegs):
    game, widths = Hanoi(disks=disks, pegs=pegs), []
    tower = game.encode(np.zeros((1, disks), int), "pixels")[0]
    for moved in game.encode(np.eye(disks, dtype=int), "pixels"):
        columns = np.flatnonzero((moved != tower).any(axis=(0, 2)))
        assert set(columns * pegs // 84) == {0, 1}
        widths.append(len(columns))
    assert widths == sorted(set(widths))


def test_a_size_that_cannot_fit_is_refused():
    with pytest.raises(UsageError, match='room for 13 disks on 5 pegs, got 14; use "grid"'):
        gym.make("Hanoi-v0", disks=14, pegs=5, observation="pixels")
    assert Hanoi(disks=14, pegs=5).encoding_of(Hanoi(observation="pixels").observation_space()) is None


def test_a_batch_of_pixels_too_large_for_memory_is_refused():
    with pytest.raises(UsageError, match="num_envs"):
        gym.make_vec("Hanoi-v0", 500_000, observation="pixels")


def test_a_space_names_its_form():
    game = Hanoi()
    for name in ("onehot", "compact", *PICTURES):
        assert game.encoding_of(game.replace(observation=name).observation_space()) == name
    assert game.encoding_of(gym.spaces.Box(0, 255, (3, 84, 84), np.uint8)) == CHANNELS_FIRST
    assert game.encoding_of(Hanoi(disks=5, observation="grid").observation_space()) is None
    assert game.encoding_of(gym.spaces.Dict(board=game.observation_space())) is None
    compact = np.array([[0, 1, 2, 0]])
    first = game.encode(compact, CHANNELS_FIRST)
    assert np.array_equal(first[0, 1], game.encode(compact, "pixels")[0, :, :, 1])
    assert np.array_equal(game.compact(first), compact)


def test_a_solver_reads_a_picture_and_refuses_a_changed_one(form):
    env = gym.make("BricRobo-v0", observation=form)
    solver, picture, compact = (
        make_solver("maze", env),
        env.reset(seed=0)[0],
        make("BricRobo-v0").reset(seed=0)[0],
    )
    assert solver.predict(picture)[0].tolist() == solver.predict(compact)[0].tolist() == 1
    assert solver.predict(picture[None])[0].tolist() == [1]
    for changed in (picture / 255, picture[::-1], picture + 0.5):
        with pytest.raises(UsageError, match="outside the space"):
            solver.predict(changed)
    with pytest.raises(UsageError, match=r"has the shape \(15, 4, 4\) and pixels"):
        solver.predict(picture[1:])


def test_a_game_without_pictures_says_what_to_use(form):
    class Plain(Hanoi):
        grid_picture, pixel_picture = Game.grid_picture, Game.pixel_picture

    with pytest.raises(UsageError, match=f'no observation "{form}"; use "onehot" or "compact"'):
        Plain(observation=form)


def painter(*marks, shape=(1, 1, 3), form="grid"):
    picture = Picture(np.zeros(shape))
    for mark in marks:
        picture.mark(*mark)
    return Painter(picture, np.array([2, 2]), form)


def test_a_later_mark_covers_an_earlier_one():
    drawn = painter((0, 1, np.s_[0, 0, :2], 1), (0, 1, (0, 0, 1), 0.5), (1, 0, (0, 0, 2), 1))
    pictures = drawn.draw(np.array(list(product((0, 1), repeat=2))))
    assert pictures[:, 0, 0].tolist() == [[0, 0, 1], [0, 0, 0], [1, 0.5, 1], [1, 0.5, 0]]


@pytest.mark.parametrize(
    ("second", "settings", "cause"),
    [
        ((1, 1, (0, 0, 0), 1), {}, "entries 0 and 1 overlap"),
        ((1, 1, (0, 0, 1), 0), {}, "values 0 and 1 of entry 1 look alike"),
        ((1, 2, (0, 0, 1), 1), {}, "no observation has"),
        ((1, 1, (0, 0, 3), 1), {}, "does not fit"),
        ((1, 1, (0, 0, 1), [1, 1]), {}, "does not fit"),
        ((1, 1, (0, 0, 1), 2), {}, "from 0 to 1"),
        ((1, 1, (0, 0, 1), 1), {"form": "pixels"}, r"\(84, 84, 3\)"),
    ],
)
def test_a_picture_that_would_hide_something_is_refused(second, settings, cause):
    with pytest.raises(UsageError, match=cause):
        painter((0, 1, (0, 0, 0), 1), second, **settings)


def test_a_tile_has_its_text_or_refuses_it():
    rows = ["".join(".#"[int(dot > 0)] for dot in row) for row in tile(5, 7, (0, 0, 0), text="17")[..., 0]]
    assert rows == [".#..###", "##....#", ".#...#.", ".#...#.", "###..#."]
    for text, cause in [("170", "does not fit"), ("x", "characters")]:
        with pytest.raises(UsageError, match=cause):
            tile(5, 7, (0, 0, 0), text=text)


@pytest.mark.slow
def test_pixels_need_no_pygame():
    program = "import sys, gymnasium as g; g.make('pargym:Hanoi-v0', observation='pixels').reset()"
    subprocess.run([sys.executable, "-c", f"{program}; assert 'pygame' not in sys.modules"], check=True)
