"""What `Table.plot` draws, read back from the figure."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from matplotlib.quiver import Quiver
from plain_envs import corridor
from textbook import gambler, gridworld
from toy_text import TAXI

from pargym import Table, UsageError, tabulate


class Line(gym.Env):
    """Steps of -1, 1 or 2 along a line, at a cost of 1 each. `show` makes the observation from the place."""

    action_space = spaces.Discrete(3)
    action_names = ("back", "on", r"$\leap$")

    def __init__(self, length=6, show=int, space=None):
        self.length, self.show, self.observation_space = length, show, space or spaces.Discrete(length + 1)

    def reset(self, seed=None, options=None):
        self.place = 0
        return self.show(0), {}

    def step(self, action):
        self.place = min(max(self.place + (-1, 1, 2)[action], 0), self.length)
        return self.show(self.place), -1.0, self.place == self.length, False, {}


def arrows(axes, red=False):
    """Each arrow's direction, by its cell."""
    return {
        (round(x + u / 2), round(y + v / 2)): (round(np.sign(u)), round(np.sign(v)))
        for each in axes.collections
        if isinstance(each, Quiver) and red == (each.get_facecolor()[0, 0] > 0.5)
        for x, y, u, v in zip(each.X, each.Y, each.U, each.V, strict=True)
    }


def texts(axes, cell):
    """What is written in a cell."""
    inside = (each for each in axes.texts if tuple(np.round(each.get_position())) == cell)
    return {each.get_text().replace("\N{MINUS SIGN}", "-") for each in inside}


def test_par_in_frozen_lake_is_the_textbooks_picture(tmp_path):
    figure = tabulate("FrozenLake-v1").plot(path=tmp_path / "new" / "lake.png")
    axes = figure.axes[0]
    assert (tmp_path / "new" / "lake.png").read_bytes().startswith(b"\x89PNG")
    assert (texts(axes, (0, 0)), texts(axes, (1, 1)), texts(axes, (3, 3))) == ({"0.744"}, {"hole"}, {"goal"})
    assert axes.yaxis_inverted()
    left, up, right, down = (-1, 0), (0, -1), (1, 0), (0, 1)
    assert [arrows(axes)[cell] for cell in ((0, 0), (1, 0), (1, 3), (2, 3))] == [left, up, right, down]
    assert not arrows(axes, red=True)


def test_a_detour_is_marked_with_its_cost_and_the_better_move():
    def detour(state):
        row, column = divmod(int(state), 12)
        return 2 if column == 11 else 0 if row == 3 or (row, column) == (2, 4) else 1

    axes = tabulate("CliffWalking-v1").plot(detour).axes[0]
    assert arrows(axes, red=True) == {(4, 2): (1, 0)}
    assert texts(axes, (4, 2)) == {"-2", "-10.0"}
    assert texts(axes, (0, 3)) == {"-15.0"}


def test_a_value_counts_the_steps_that_are_left_when_play_first_gets_there():
    table = tabulate(lambda: gym.wrappers.TimeLimit(Line(), 10))
    axes = table.plot(lambda place: 0).axes[0]
    assert [texts(axes, (place, 0)) for place in (1, 2, 3, 5)] == [{"-9.0"}, {"-9.0"}, {"-8.0"}, {"-7.0"}]


def test_a_policy_that_never_ends_has_no_finite_values():
    figure = tabulate("CliffWalking-v1").plot(lambda state: 0)
    assert texts(figure.axes[0], (5, 1)) == {"-\N{INFINITY}"}
    assert "never" in figure.get_supxlabel()


def test_taxi_has_a_panel_for_each_errand():
    panels = {axes.get_title(): axes for axes in tabulate(TAXI).plot().axes if axes.get_title()}
    assert len(panels) == 16
    assert "P" in texts(panels["Y to G"], (0, 4))
    assert "D" in texts(panels["in the taxi to B"], (3, 4))


def test_hanoi_is_sierpinskis_triangle_and_par_walks_down_one_side():
    axes = tabulate("Hanoi-v0", env_kwargs={"disks": 3}).plot().axes[0]
    lines, dots, moves = axes.collections
    lengths = np.array([np.hypot(*(end - start)) for start, end in lines.get_segments()])
    assert (len(dots.get_offsets()), np.isclose(lengths, 1).sum(), lengths.max()) == pytest.approx(
        (27, 39, 1)
    )
    x, y = moves.X + moves.U / 2, moves.Y + moves.V / 2
    on_the_side = np.isclose(x + y / 3**0.5, 7)
    assert np.degrees(np.arctan2(moves.V, moves.U))[on_the_side] == pytest.approx([-60] * 7)


def test_three_numbers_get_a_panel_for_each_value_of_the_one_with_fewest():
    def show(place):
        return {"odd": place % 2, "tens": place // 10, "twos": place % 10 // 2}

    space = spaces.Dict({name: spaces.Discrete(5) for name in show(0)})
    *panels, _ = tabulate(lambda: Line(39, show, space)).plot().axes
    assert [(axes.get_title(), axes.get_xlabel(), axes.get_ylabel()) for axes in panels] == [
        ("odd = 0", "twos", "tens"),
        ("odd = 1", "twos", "tens"),
    ]


def test_one_number_with_many_values_is_a_chart(tmp_path):
    values, actions = tabulate(lambda: Line(40)).plot(lambda place: 1, path=tmp_path / "line.svg").axes
    assert values.collections[0].get_offsets().tolist() == [[place, place - 40] for place in range(40)]
    assert set(actions.collections[0].get_offsets()[:, 1]) == {1}


def test_other_observations_need_a_layout():
    space = spaces.MultiBinary(7)
    table = tabulate(lambda: Line(6, lambda place: np.eye(7, dtype=np.int8)[place], space))
    with pytest.raises(UsageError, match="layout="):
        table.plot()
    figure = table.plot(layout=lambda seen: None if seen[1] else (0.5 * min(seen.argmax(), 4), 3))
    assert [
        min(texts(figure.axes[0], (x, 0)), default=None, key=lambda t: t[0] != "-") for x in range(5)
    ] == [
        "-3.00",
        None,
        "-2.00",
        "-2.00",
        "-1.00",
    ]
    assert "Not shown: 2" in figure.get_supxlabel()
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"layout": (1, 2)}, "layout must be a function"),
        ({"layout": lambda place: place}, "two finite numbers"),
        ({"layout": lambda place: ("a", "b")}, "two finite numbers"),
        ({"layout": lambda place: (np.nan, 1)}, "two finite numbers"),
        ({"layout": lambda place: None}, "nothing to plot"),
        ({"path": "lake.txt"}, r"\.png"),
    ],
)
def test_bad_input_is_refused(arguments, words):
    with pytest.raises(UsageError, match=words):
        tabulate(Line).plot(**arguments)


def test_a_maze_that_numbers_its_cells_is_drawn_as_a_grid():
    grid = Table.from_arrays(*gridworld()).plot(gamma=0.9)
    assert grid.axes[0].images[0].get_array().shape[:2] == (5, 5)
    line = Table.from_arrays(gambler()).plot()
    assert not line.axes[0].images


def test_a_name_with_dollar_signs_stays_text_when_the_figure_is_drawn_later():
    env = corridor(action_names=(r"$\broken{$", "on"))
    figure = tabulate(env, env_kwargs={"length": 40}).plot()
    assert figure._repr_png_()
    assert r"$\broken{$" in [label.get_text() for label in figure.axes[1].get_yticklabels()]
