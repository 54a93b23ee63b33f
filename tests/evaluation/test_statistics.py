"""Each kind of interval, in seeded simulations where the truth is known."""

import numpy as np
import pytest
from scipy import stats

from pargym.evaluation import statistics
from pargym.evaluation.statistics import ReturnSample

EPISODES, TRIALS = 100, 400


class RareFailures:
    """As in BricRobo: about 20, and now and then -100."""

    bounds = (-100, 40)

    def __init__(self, rate):
        self.rate, self.mean = rate, 20 - 120 * rate

    def draw(self, random, shape):
        return np.where(random.random(shape) < self.rate, -100, random.normal(20, 3, shape))


class LongTail:
    """As in 2048: a score now and then doubles."""

    bounds, mean = (0, None), 20 * np.exp(0.8**2 / 2)

    def draw(self, random, shape):
        return 20 * random.lognormal(0, 0.8, shape)


KINDS = {"0.3% fail": RareFailures(0.003), "2.5% fail": RareFailures(0.025), "long tail": LongTail()}


def sample(kind, random, runs=1, shift=0):
    """A group's runs share most of each episode's luck, as copies of a policy do, and differ a little."""
    returns = kind.draw(random, EPISODES)
    if runs > 1:
        returns = np.where(
            random.random((runs, EPISODES)) < 0.7, returns, kind.draw(random, (runs, EPISODES))
        )
        returns = returns + random.normal(0, 1, (runs, 1))
    return ReturnSample(returns + shift, kind.bounds)


def coverage(interval_of, truth, trials=TRIALS):
    random = np.random.default_rng(0)
    return np.mean([low <= truth <= high for low, high in (interval_of(random) for _ in range(trials))])


@pytest.mark.parametrize("runs", [1, 3, 5])
@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
class TestCoverage:
    def test_of_a_mean(self, kind, runs):
        assert coverage(lambda r: statistics.mean_interval(sample(kind, r, runs)), kind.mean, 1000) >= 0.93

    def test_of_a_difference(self, kind, runs):
        other = RareFailures(0.01)

        def interval(random):
            return statistics.difference_interval(sample(kind, random, runs), sample(other, random))

        assert coverage(interval, kind.mean - other.mean, 1000) >= 0.93

    def test_of_a_score(self, kind, runs):
        def interval(random):
            low, high = (ReturnSample(random.normal(mean, 10, EPISODES)) for mean in (-90, 30))
            return statistics.score_interval(sample(kind, random, runs), low, high)

        assert coverage(interval, (kind.mean + 90) / 120) >= 0.93


def test_few_episodes_widen_the_interval():
    assert coverage(lambda r: statistics.mean_interval(ReturnSample(r.normal(0, 1, 4))), 0, 2000) >= 0.94


def test_many_plain_episodes_give_students_interval():
    returns = np.random.default_rng(0).normal(5, 2, 10_000)
    expected = stats.ttest_1samp(returns, 0).confidence_interval()
    assert statistics.mean_interval(ReturnSample(returns)) == pytest.approx(tuple(expected), abs=0.001)


def test_the_closed_form_is_the_bayesian_bootstrap():
    random = np.random.default_rng(0)
    returns = KINDS["2.5% fail"].draw(random, 400)
    weights = random.dirichlet([*[1] * 400, 0.6], 20_000)
    expected = [np.quantile(weights @ [*returns, end], q) for end, q in ((-100, 0.025), (40, 0.975))]
    assert statistics.mean_interval(ReturnSample(returns, (-100, 40))) == pytest.approx(expected, abs=0.08)


def test_a_difference_of_two_groups_of_exact_runs_is_welchs():
    random = np.random.default_rng(0)
    a, b = random.normal(5, 1, (3, 20)), random.normal(0, 3, (4, 20))
    welch = stats.ttest_ind(a.mean(axis=1), b.mean(axis=1), equal_var=False).confidence_interval()
    assert statistics.difference_interval(
        ReturnSample(a, exact=True), ReturnSample(b, exact=True)
    ) == pytest.approx(welch)


def test_a_difference_is_paired_by_seed():
    random = np.random.default_rng(0)
    luck = random.normal(0, 10, 10_000)
    a, b = luck + random.normal(1, 1, 10_000), luck
    expected = stats.ttest_rel(a, b).confidence_interval()
    assert statistics.difference_interval(ReturnSample(a), ReturnSample(b)) == pytest.approx(
        tuple(expected), abs=0.01
    )


@pytest.mark.parametrize("shape", [100, (3, 100)])
def test_a_rate_of_all_or_none_keeps_an_interval(shape):
    edge = 0.025 ** (1 / 100)
    assert statistics.rate_interval(np.ones(shape, bool)) == pytest.approx((edge, 1))
    assert statistics.rate_interval(np.zeros(shape, bool)) == pytest.approx((0, 1 - edge))


def test_a_groups_spread_widens_its_rate():
    successes = np.arange(100) < np.array([[45], [50], [55]])
    spread = stats.t.ppf(0.975, 2) * 0.05 / 3**0.5
    episodes = 0.5 - stats.binomtest(50, 100).proportion_ci().low
    reach = np.hypot(spread, episodes)
    assert statistics.rate_interval(successes) == pytest.approx((0.5 - reach, 0.5 + reach))
    assert statistics.rate_interval(successes, exact=True) == pytest.approx((0.5 - spread, 0.5 + spread))


def test_the_interquartile_mean_drops_the_outer_quarters():
    assert statistics.interquartile_mean(np.array([900, 1, 2, -70, 3, 4, 0, 50])) == 2.5


def test_one_episode_has_no_interval():
    assert statistics.mean_interval(ReturnSample(np.array([3.0]))) is None
