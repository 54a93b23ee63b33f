import numpy as np
import plain
import pytest
from playing import positions

from pargym import compare
from pargym.solvers import make_solver


@pytest.mark.parametrize(("name", "twin"), [("scent", plain.scent_action), ("nearest", plain.nearest_action)])
@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({}, 20),
        ({"view_radius": 1, "shark_density": 0.6}, 40),
        ({"view_radius": 15, "fish_density": 0.01}, 2),
    ],
)
def test_choices_are_the_plain_methods(name, twin, options, count):
    seen = positions("WaTor-v0", count, 12, **options)
    actions, _ = make_solver(name, "WaTor-v0", env_kwargs=options).predict(seen)
    assert actions.tolist() == [twin(observation) for observation in seen.tolist()]


def test_scent_takes_the_lowest_of_exactly_equal_directions():
    scent = make_solver("scent", "WaTor-v0")
    for half in np.random.default_rng(0).integers(3, size=(200, 9, 4)):
        window = np.hstack(
            [half, np.full((9, 1), 2), half[:, ::-1]]
        )  # mirrored, with only left and right open
        window[4, [3, 5]] = 0
        assert scent.predict([*window.ravel(), 5, 0])[0] == 1


@pytest.mark.parametrize(
    ("name", "fish", "gap", "survives"),
    [
        ("random", 4.3, 0.6, 0),
        ("instinct", 55, 3.5, 0.32),
        ("nearest", 110, 3.5, 0.84),
        ("scent", 125, 3.5, 0.88),
    ],
)
def test_the_known_figures(name, fish, gap, survives):
    result = compare("WaTor-v0", [name], episodes=3000, seed=0)[name]
    assert result.mean == pytest.approx(fish, abs=gap)
    assert result.successes.mean() == pytest.approx(survives, abs=0.03)
