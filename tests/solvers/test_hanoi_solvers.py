import itertools

import numpy as np
import plain
import pytest
from playing import make

from pargym.solvers import make_solver
from pargym.solvers.hanoi import moves

TOWERS = ["AC", "AB AC BC", "AC AB CB AC BA BC AC", "AB AC BC AB CA CB AB AC BC BA CA BC AB AC BC"]
FEWEST = {4: [1, 3, 5, 9, 13, 17, 25, 33, 41, 49], 5: [1, 3, 5, 7, 11, 15, 19, 23, 27, 31]}


def solver(name, **options):
    return make_solver(name, "Hanoi-v0", env_kwargs=options)


@pytest.mark.parametrize(("disks", "known"), list(enumerate(TOWERS, 1)))
def test_the_known_moves(disks, known):
    assert list(moves(disks)) == [tuple(move) for move in known.split()]
    env = make("Hanoi-v0", disks=disks)
    observation, recursive = env.reset()[0], make_solver("recursive", env)
    for move in known.split():
        action = recursive.predict(observation)[0]
        assert ["AB", "AC", "BA", "BC", "CA", "CB"][action] == move
        observation, _, terminated, *_ = env.step(action)
    assert terminated


def test_moves_are_lazy_and_take_any_names():
    assert list(itertools.islice(moves(5000, "left", "right", "middle"), 2)) == [
        ("left", "middle"),
        ("left", "right"),
    ]
    assert list(moves(0)) == []
    with pytest.raises(ValueError, match="n must be"):
        moves(-1)


@pytest.mark.parametrize(
    ("pegs", "disks"),
    [pytest.param(p, d, marks=[pytest.mark.slow] * (p**d > 2**20)) for p in (4, 5) for d in range(1, 11)],
)
def test_the_fewest_moves_with_more_pegs(pegs, disks):
    assert (
        solver("optimal", disks=disks, pegs=pegs).action_values([0] * disks).max() == -FEWEST[pegs][disks - 1]
    )


@pytest.mark.parametrize(("name", "pegs"), [("recursive", 3), ("optimal", 3), ("optimal", 4)])
def test_values_are_those_of_a_plain_search(name, pegs):
    exact, actions = solver(name, disks=3, pegs=pegs), pegs * (pegs - 1)
    unsolved = list(itertools.product(range(pegs), repeat=3))[:-1]
    fewest = {where: plain.fewest_steps(lambda w: plain.Hanoi(w, pegs), where, actions) for where in unsolved}
    for where in unsolved:
        expected = []
        for action in range(actions):
            twin = plain.Hanoi(where, pegs)
            expected.append(twin.step(action) - fewest.get(tuple(twin.observation()), 0))
        assert exact.action_values(where).tolist() == expected
        assert exact.predict(where)[0] == np.argmax(expected)


def test_recursive_agrees_with_the_table_everywhere_and_needs_none_itself():
    everywhere = np.array(list(itertools.product(range(3), repeat=8)))
    recursive, optimal = solver("recursive", disks=8), solver("optimal", disks=8)
    assert np.array_equal(recursive.action_values(everywhere), optimal.action_values(everywhere))
    assert np.array_equal(recursive.predict(everywhere)[0], optimal.predict(everywhere)[0])
    assert solver("recursive", disks=20).action_values([0] * 20).max() == 1 - 2**20


def test_calls_are_the_stack_of_the_textbook_recursion():
    recursive, where = solver("recursive", disks=4), [0] * 4

    def tower(n, source, target, spare, stack):
        if n:
            stack = [*stack, (n, source, target, spare)]
            tower(n - 1, source, spare, target, stack)
            assert recursive.calls(where) == stack
            where[n - 1] = target
            tower(n - 1, spare, target, source, stack)

    tower(4, 0, 2, 1, [])
    assert recursive.calls(where) == []
