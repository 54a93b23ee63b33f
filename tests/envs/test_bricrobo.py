from collections import Counter

import numpy as np
import plain
import pytest
from playing import follow, make, starts
from scipy.stats import chisquare

from pargym import make_solver

FIELDS = [
    (("YYGG", "YYGG", "RRBB", "RRBB"), 2),
    (("RGBYR", "GBYRG", "BYRGB", "YRGBY"), 0),
    (("RRRR", "RRRR", "GGBB", "RRRR", "RRRR", "YYRR"), 5),
    (("RRGGBBYY",) * 8, 7),
]
EXAMPLE = {"green": (0, 0), "black": (1, 1), "blue": (2, 1), "red": (3, 3)}


@pytest.mark.parametrize("blocks", [1, 2, 3, 4])
@pytest.mark.parametrize(("field", "entry_row"), FIELDS)
def test_play_follows_the_plain_rules(field, entry_row, blocks):
    env, random = (
        make("BricRobo-v0", field=field, entry_row=entry_row, blocks=blocks),
        np.random.default_rng(0),
    )
    maze = make_solver("maze", env)
    for seed in range(4):
        twin = plain.BricRobo(env.reset(seed=seed)[0], field, entry_row)
        # Half the moves have a purpose, so that deliveries and the goal are met too.
        actions = (
            maze.predict(twin.observation())[0] if random.random() < 0.6 else random.integers(5)
            for _ in range(150)
        )
        for info in follow(env, twin, actions):
            assert info["delivered"] == blocks - len(twin.misplaced()) - bool(twin.load)


def test_layouts_are_uniform():
    layouts = {tuple(layout) for layout in plain.bricrobo_layouts(2)}
    counts = Counter(map(tuple, starts("BricRobo-v0", 200_000, blocks=2).tolist()))
    assert counts.keys() == layouts
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_a_colour_with_few_other_circles_is_drawn_less_often():
    field = ("RRRR", "RRRR", "RRGG", "BBYY")
    layouts = starts("BricRobo-v0", 40_000, field=field, blocks=1, entry_row=0)[:, :16]
    counts = [(layouts == colour).sum() for colour in (1, 2, 3, 4)]
    ways = np.array([6 * 14, 13 * 14 + 15, 13 * 14 + 15, 13 * 14 + 15])  # the block's circles, by black's
    assert chisquare(counts, 40_000 * ways / ways.sum()).pvalue > 0.001


def test_the_splits_partition_the_layouts_ninety_to_ten():
    train, test = (
        set(map(tuple, starts("BricRobo-v0", 200_000, blocks=2, split=split).tolist()))
        for split in ("train", "test")
    )
    assert not train & test
    assert len(train | test) == 10_710
    assert len(test) == pytest.approx(1071, rel=0.06)


def test_the_step_limit_follows_the_size():
    assert make("BricRobo-v0").max_steps == 100
    assert make("BricRobo-v0", blocks=4).max_steps == 125
    assert make("BricRobo-v0", field=FIELDS[1][0]).max_steps == 113


def test_the_text_shows_circles_blocks_and_rover():
    env = make("BricRobo-v0", render_mode="ansi")
    env.reset(options={"blocks": EXAMPLE})
    env.step(1)
    env.step(1)
    assert env.render().splitlines()[1:] == [
        "         y  - yK - g  - g  -+",
        " start - r  -[r ]- b  - b  -+- goal",
        "         r  - r  - b  - bR -+",
        "carrying: blue",
    ]


@pytest.mark.parametrize(
    "change",
    [
        {"black": (2, 0)},
        {"red": (0, 0)},
        {"red": (4, 0)},
        {"red": (-1, 0)},
        {"red": (1,)},
        {"red": (0.5, 1.0)},
        {"yellow": (3, 0)},
        {"pink": (3, 0)},
    ],
)
def test_a_bad_position_is_refused(change):
    with pytest.raises(ValueError, match="must be"):
        make("BricRobo-v0").reset(options={"blocks": EXAMPLE | change})
