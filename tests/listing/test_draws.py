"""Each draw that can be listed, against how often the real library gives each outcome."""

import math
import random
import re
from collections import Counter

import numpy as np
import pytest
from gymnasium import spaces
from scipy import stats

from pargym.listing.plain.chance import generators
from pargym.listing.plain.chance.core import Chance
from pargym.listing.plain.chance.numpy_draws import GeneratorDraws, RandomStateDraws
from pargym.listing.plain.chance.python_draws import RandomDraws
from pargym.listing.plain.signals import Refusal, Restart, raised

SAMPLES = 1500


def shuffled(r, entries, **options):
    r.shuffle(entries, **options)
    return entries


def written_through(draw):
    """The source after a write to what was drawn, which tells a view from a copy."""
    source = np.array([[0, 1], [2, 3]])
    draw(source)[0] = 9
    return source


def sampled(r, space, **options):
    for each in (space, *getattr(space, "spaces", ())):
        each._np_random = r
    return space.sample(**options)


NUMPY = [
    "r.random() < 0.3",
    "r.random(2) >= [0.3, 0.5]",
    "np.argmax(np.cumsum([0.1] * 10) > r.random())",
    "np.searchsorted([0.3, 0.4], r.random())",
    "[(u := r.uniform(-1, 3)) < 0, 2 >= u > 1, int(u), round(u), math.ceil(-u), u // 2, u % 1 < 0.5]",
    "r.uniform([0, 2], [2, 3.5]).astype(int)",
    "int(1 - 2.5 * r.random()), abs(r.uniform(-1, 1)) < 0.2",
    "round(r.uniform(0, 0.3), 1)",
    "np.floor(r.uniform(0, 3, size=1)).astype(int)",
    "int(np.clip(r.normal(2, 1.5), 0, 4))",
    "int(np.round(r.normal(scale=0.7)))",
    "max(0, round(r.standard_normal()))",
    "r.normal(size=2) > 1",
    "r.binomial(3, [0.2, 1])",
    "r.binomial(2, 0.4)",
    "r.poisson(1.5), r.poisson(0)",
    "r.poisson([0.1, 0.3], size=(1, 2))",
    "r.geometric(0.4), r.geometric(1)",
    "r.negative_binomial(2.5, 0.7)",
    "r.hypergeometric(3, 2, 4)",
    "r.multinomial(3, [0.2, 0, 0.5, 0.1])",
    "r.multinomial(1, [0.5, 0.5], size=2)",
    "r.choice(3, p=[0.5, 0, 0.5])",
    "r.choice([5, 7, 7]) + r.choice(range(2))",
    "r.choice(['a', 'bc'], size=(2, 1))",
    "r.choice([1, 2], size=0), r.choice([0, 10])",
    "r.choice([1, 2, 2, 3], 2, replace=False, p=[0.1, 0.2, 0.3, 0.4])",
    "r.choice(4, 2, replace=False)",
    "r.choice([{'n': 1}, {'n': 2}])",
    "r.permutation(3)",
    "r.permutation([[0, 0], [1, 2], [1, 2]])",
    "written_through(r.permutation)",
    "shuffled(r, [1, 1, 2, 3])",
    "shuffled(r, np.arange(6).reshape(3, 2))",
]
GENERATOR = [
    "r.integers(3), r.integers(2, dtype=int), r.integers(2, dtype=bool)",
    "r.integers(2, 4, size=(2, 1), endpoint=True, dtype=np.int8)",
    "r.integers([2, 3])",
    "r.choice([(0, 1), (1, 0), (1, 0)])",
    "r.choice([[0, 1], [2, 3]], size=2, axis=1)",
    "written_through(r.choice)",
    "shuffled(r, np.arange(6).reshape(2, 3), axis=1)",
    "r.multinomial([1, 2], [0.3, 0.7])",
    "sampled(r, spaces.Discrete(3, start=-1))",
    "sampled(r, spaces.Discrete(3), mask=np.array([1, 0, 1], np.int8))",
    "sampled(r, spaces.MultiDiscrete([2, 3]))",
    "sampled(r, spaces.MultiBinary(2))",
    "sampled(r, spaces.Tuple([spaces.Discrete(2), spaces.Discrete(2)]))",
]
RANDOM_STATE = [
    "r.randint(3), r.randint(1, 3, dtype=np.int8)",
    "r.randint(0, [2, 3], size=(1, 2))",
    "r.random_integers(2), r.random_integers(-1, 0)",
    "r.rand() < 0.2, r.rand(1, 2) < 0.5",
    "r.randn() > 0.5, r.randn(1) > 0",
    "r.random_sample() < 0.7",
]
PYTHON = [
    "r.random() <= 0.3",
    "int(r.uniform(3, 0.5))",
    "round(r.gauss(1, 0.8)), r.normalvariate(0, 1) < -1",
    "r.randint(-1, 1), r.randrange(2)",
    "r.randrange(10, 0, -4)",
    "r.getrandbits(2)",
    "r.choice('aab'), r.choice([[0], [1]])",
    "written_through(lambda rows: r.choice(list(rows)))",
    "r.choices([0, 1, 2], [1, 0, 3], k=2)",
    "r.choices(range(3), cum_weights=[1, 2, 6])",
    "r.choices([1], k=0), r.sample(range(3), 2)",
    "r.sample('ab', 2, counts=[2, 1])",
    "shuffled(r, [1, 1, 2, 3])",
    "shuffled(r, np.arange(6).reshape(3, 2))",
]
if hasattr(random.Random, "binomialvariate"):
    PYTHON.append("r.binomialvariate(3, 0.3)")

LIBRARIES = {
    "Generator": (GeneratorDraws, NUMPY + GENERATOR, np.random.default_rng),
    "RandomState": (RandomStateDraws, NUMPY + RANDOM_STATE, np.random.RandomState),
    "Random": (RandomDraws, PYTHON, random.Random),
}


def listed(library, draw):
    desk = generators.Desk()
    desk.chance = Chance(10_000, lambda frames: None)
    stand_in = generators.stand_in(desk, getattr(generators, library))
    while True:
        raised.signal = None
        try:
            return desk.chance.outcomes(lambda: repr(draw(stand_in)))
        except Restart:
            continue
        finally:
            raised.signal = None


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("library", "code"), [(name, code) for name, each in LIBRARIES.items() for code in each[1]]
)
def test_a_draw_has_the_outcomes_and_types_that_its_library_gives_it(library, code):
    draw, chances = eval(f"lambda r: ({code})", globals() | {"math": math, "spaces": spaces}), Counter()
    for outcome, chance in listed(library, draw):
        chances[outcome] += chance
    real = LIBRARIES[library][2](0)
    counts = Counter(repr(draw(real)) for _ in range(SAMPLES))
    assert counts.keys() <= chances.keys()
    assert chances.total() == pytest.approx(1)
    seen, expected = np.array([(counts[outcome], chance) for outcome, chance in chances.items()]).T
    assert (stats.binom.cdf(seen, SAMPLES, expected.clip(max=1)) > 1e-5).all()
    assert (stats.binom.sf(seen - 1, SAMPLES, expected.clip(max=1)) > 1e-5).all()


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_method_is_either_tested_or_refused_by_name(library):
    adapter, codes, _ = LIBRARIES[library]
    tested = {*re.findall(r"\br\.(\w+)", " ".join(codes)), "shuffle"}
    stateful = {"seed", "getstate", "setstate", "get_state", "set_state"}
    for name in (
        each for each in dir(getattr(generators, library)) if each[0].islower() and each not in stateful
    ):
        if hasattr(adapter, name):
            assert name in tested
        else:
            with pytest.raises(Refusal, match=rf"outcomes of {name}, at .*test_draws.py"):
                listed(library, lambda r, name=name: getattr(r, name)())


def test_an_endless_tail_is_cut_at_a_billionth():
    counts = [int(outcome) for outcome, _ in listed("Generator", lambda r: r.poisson(6))]
    assert stats.poisson.sf(max(counts), 6) < 1e-9 < stats.poisson.sf(max(counts) - 1, 6)
