import gymnasium as gym
import numpy as np
import pytest

from pargym.envs.batch import Batch
from pargym.envs.drawing import Canvas, Grid, Motion, frame, view_of
from pargym.envs.drawing.colours import BACKDROP, PAPER
from pargym.envs.lookup import make_game
from pargym.envs.slide2048.walk import comparisons, destinations
from pargym.registry import GAMES

EXTREMES = [
    *((env_id, {}) for env_id in GAMES),
    ("Hanoi", {"disks": 1}),
    ("Hanoi", {"disks": 20}),
    ("Hanoi", {"disks": 20, "pegs": 5, "start": "random"}),
    ("BricRobo", {"field": ("YYYYGGGG",) * 4 + ("RRRRBBBB",) * 4, "blocks": 4, "entry_row": 0}),
    ("Slide2048", {"rows": 2, "cols": 6}),
    ("Slide2048", {"rows": 6, "cols": 6}),
    ("WaTor", {"width": 3, "height": 3}),
    ("WaTor", {"width": 4096, "height": 3}),
    pytest.param("WaTor", {"width": 4096, "height": 4096}, marks=pytest.mark.slow),
]


def first_move(env, options):
    batch = Batch(make_game(env, options), 1)
    batch.reset(0)
    before, action = batch.snapshot(0), int(batch.masks()[0].argmax())
    batch.step([action])
    return before, action, batch.snapshot(0)


@pytest.mark.parametrize(("env", "options"), EXTREMES)
def test_frames_are_even_bounded_and_follow_the_game(env, options):
    before, _, after = first_move(env, options)
    first, second = frame(before), frame(after)
    assert first.dtype == np.uint8
    assert first.shape == second.shape
    assert all(side % 2 == 0 and side <= 1920 for side in first.shape[:2])
    assert np.array_equal(first, frame(before))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(("env", "options"), EXTREMES)
def test_motion_is_smooth_and_stays_on_the_card(env, options):
    before, action, after = first_move(env, options)
    view, pictures = view_of(before.game), set()
    for progress in (0.15, 0.4, 0.8):
        canvas = Canvas.blank(view.size, 1)
        view.draw(canvas, before, Motion(action, after, progress))
        pixels = canvas.pixels()
        pictures.add(pixels.tobytes())
        assert (pixels[12:-12, [2, -3]] == PAPER).all()
        assert (pixels[[2, -3], 12:-12] == PAPER).all()
    assert len(pictures) > 1 or options.get("width") == 4096


def test_every_tile_looks_different():
    env = gym.make("Slide2048-v0", render_mode="rgb_array")
    pictures = set()
    for exponent in range(1, 18):
        env.reset(options={"board": [[2**exponent, 0, 0, 0]] + [[0] * 4] * 3})
        pictures.add(env.render().tobytes())
    assert len(pictures) == 17


@pytest.mark.parametrize(
    ("row", "ends"),
    [
        ([2, 1, 1, 2], {0: 0, 1: 1, 2: 1, 3: 2}),
        ([1, 1, 1, 1], {0: 0, 1: 0, 2: 1, 3: 1}),
        ([1, 1, 1, 0], {0: 0, 1: 0, 2: 1}),
        ([0, 1, 0, 1], {1: 0, 3: 0}),
    ],
)
def test_where_tiles_go(row, ends):
    assert destinations(make_game("Slide2048"), np.array(row + [0] * 12, np.uint8), 3) == ends


def test_the_walk_of_4_2_2_4():
    walk = comparisons(make_game("Slide2048"), np.array([2, 1, 1, 2] + [0] * 12, np.uint8), 3)
    assert [(each.root, each.focused) for each in walk if each.line[0] == 0] == [(0, 1), (1, 2), (2, 3)]


@pytest.mark.parametrize("name", ["", "\0\n\t", "\ud800", "🦈" * 9, "W" * 100_000], ids=range(5))
def test_any_text_stays_within_its_width(name):
    canvas = Canvas.blank((300, 40), 1)
    canvas.text(name, (0, 20), 19, anchor="midleft", width=100)
    assert (canvas.pixels()[:, 100:] == BACKDROP).all()


@pytest.mark.parametrize(("count", "columns"), [(1, 1), (2, 2), (3, 3), (6, 3), (16, 6)])
def test_a_grid_suits_a_wide_screen(count, columns):
    grid = Grid(count, (100, 100))
    assert len({grid.corner(index).x for index in range(count)}) == columns
