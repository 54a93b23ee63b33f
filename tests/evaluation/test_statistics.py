import numpy as np
import pytest
from scipy import stats

from pargym.evaluation.comparing import statistics


def coverage(interval_of, truth, trials):
    random = np.random.default_rng(0)
    intervals = [interval_of(random) for _ in range(trials)]
    return np.mean([low <= truth <= high for low, high in intervals])


def group(random, runs, mean=0):
    return random.normal(mean, 1, (runs, 1)) + random.normal(0, 2, (runs, 20))


def test_an_interval_over_skewed_episodes_covers_95_percent():
    assert 0.925 <= coverage(lambda r: statistics.mean_interval(r.gamma(4, 1, 25)), 4, 500) <= 0.975


def test_an_interval_over_three_runs_covers_95_percent():
    assert 0.935 <= coverage(lambda r: statistics.mean_interval(group(r, 3)), 0, 2000) <= 0.965


def test_a_difference_of_two_groups_is_welchs():
    random = np.random.default_rng(0)
    a, b = group(random, 3, 5), group(random, 4)
    welch = stats.ttest_ind(a.mean(axis=1), b.mean(axis=1), equal_var=False).confidence_interval()
    assert statistics.difference_interval(a, b) == pytest.approx(tuple(welch))


def test_a_difference_is_paired_by_seed():
    random = np.random.default_rng(0)
    luck = random.normal(0, 1000, 100)
    a, b = luck + random.normal(1, 1, 100), luck
    assert statistics.difference_interval(a, b) == pytest.approx(
        tuple(stats.ttest_rel(a, b).confidence_interval()), abs=0.01
    )


@pytest.mark.parametrize("shape", [100, (3, 100)])
def test_a_rate_of_all_or_none_keeps_an_interval(shape):
    edge = 0.025 ** (1 / 100)
    assert statistics.rate_interval(np.ones(shape, bool)) == pytest.approx((edge, 1))
    assert statistics.rate_interval(np.zeros(shape, bool)) == pytest.approx((0, 1 - edge))


def test_the_interquartile_mean_drops_the_outer_quarters():
    assert statistics.interquartile_mean(np.array([900, 1, 2, -70, 3, 4, 0, 50])) == 2.5


def test_one_episode_has_no_interval():
    assert statistics.mean_interval(np.array([3.0])) is None
