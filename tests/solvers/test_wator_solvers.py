import numpy as np
import plain
import pytest
from playing import positions

from pargym import UsageError, compare
from pargym.solvers import list_solvers, make_solver
from pargym.solvers.wator import learned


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


@pytest.mark.slow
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


def plain_score(weights, window, arrow, energy, age):
    """The network on all its inputs, for a move upwards. `arrow` marks the corner that it heads for."""
    fish, sharks = window == 1, window == 2
    sharks[4, 4] = False

    def beside(kind):
        wide = np.pad(kind, 1)
        return wide[:-2, 1:-1] | wide[2:, 1:-1] | wide[1:-1, :-2] | wide[1:-1, 2:]

    planes = [fish & ~beside(sharks), fish & beside(sharks), sharks & ~beside(fish), sharks & beside(fish)]
    inputs = np.concatenate(
        [np.ravel(planes), np.eye(32)[energy], np.eye(16)[age], arrow[[0, 0, 1, 1], [1, 0, 0, 1]]]
    )
    hidden = np.maximum(inputs @ weights["first"], 0) @ weights["second"] + weights["second_bias"]
    return np.maximum(hidden, 0) @ weights["last"]


def test_learned_scores_each_legal_direction_as_the_plain_network_does():
    solver, weights = make_solver("learned", "WaTor-v0"), dict(np.load(learned.FILE))
    seen = np.vstack(
        [positions("WaTor-v0", 15, 4, shark_density=0.2, fish_density=fish) for fish in (0, 0.2)]
    )
    for observation, values in zip(seen, solver.direction_scores(seen), strict=True):
        for direction, value in enumerate(values):
            window = np.rot90(observation[:81].reshape(9, 9), direction)
            arrow = np.rot90([[0, 1], [0, 0]], direction)
            images = [plain_score(weights, window[:, ::k], arrow[:, ::k], *observation[81:]) for k in (1, -1)]
            expected = np.mean(images) + 4 * (direction < 2 and 1 not in window)
            assert value == pytest.approx(-np.inf if window[3, 4] == 2 else expected, abs=1e-4)
        assert np.array_equal(solver.direction_scores(observation[None])[0], values)  # alone, to the bit


def test_learned_names_the_one_fish_as_its_reason_and_stays_only_when_shut_in():
    solver, window = make_solver("learned", "WaTor-v0"), np.zeros((9, 9), int)
    window[4, 4:6] = 2, 1
    hungry = np.array([*window.ravel(), 2, 0])
    assert solver.predict(hungry)[0] == 1
    assert np.flatnonzero(solver.influences(hungry)).tolist() == [41]
    assert solver.influences(hungry)[41] > 0
    shut_in = np.array([2] * 81 + [5, 0])
    assert solver.predict(shut_in)[0] == 4
    assert not solver.influences(shut_in).any()


def test_learned_keeps_its_heading_in_empty_water():
    empty = np.array([[*(2 * (np.arange(81) == 40)), energy, age] for energy in (3, 30) for age in range(8)])
    assert set(make_solver("learned", "WaTor-v0").predict(empty)[0]) <= {0, 1}


@pytest.mark.slow
def test_learned_eats_more_than_par_which_stays_scent():
    result = compare("WaTor-v0", ["learned", "scent"], episodes=400, seed=0)
    assert result.par == "scent"
    # Among the survivors, since the luck of starving would hide the difference in so few episodes.
    ours, pars = (result[name].returns[result[name].successes] for name in ("learned", "scent"))
    assert ours.mean() > pars.mean() + 2
    assert len(ours) > 0.85 * 400


def test_learned_needs_the_window_that_it_was_trained_on():
    assert "learned" in list_solvers("WaTor-v0", env_kwargs={"width": 20}, extra=True)
    with pytest.raises(UsageError, match="only with view_radius=4"):
        make_solver("learned", "WaTor-v0", env_kwargs={"view_radius": 3})
