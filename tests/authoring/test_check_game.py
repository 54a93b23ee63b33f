"""Every registered game passes the conformance checks, and each check catches its fault."""

import corridor
import numpy as np
import pytest
from corridor import Exact, Listed, Onward
from playing import SMALL

from pargym.authoring import GameView, Starts, check_game
from pargym.evaluation.conformance.check import problems_of
from pargym.registry import GAMES

CASES = [
    *((env_id, SMALL.get(env_id, {})) for env_id in GAMES),
    ("Hanoi-v0", {"start": "random", "pegs": 4}),
    ("BricRobo-v0", {"blocks": 2, "split": "test"}),
    ("WaTor-v0", {}),
]


@pytest.mark.parametrize(("env_id", "options"), CASES)
def test_every_game_passes(env_id, options):
    assert problems_of(env_id, options) == []


@pytest.fixture
def problems(register):
    def found(fault=0, *, solver=Exact, view=None, **members):
        register("Corridor-v0", type("Corridor", (Listed,), members), solvers=[solver], view=view)
        return "\n".join(problems_of("Corridor-v0", {"fault": fault}))

    return found


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (corridor.PAST_THE_END, "outside its levels"),
        (corridor.NO_MOVE, "no legal action"),
        (corridor.OTHER_MASK, "legal_actions and update_status disagree at [0, "),
        (corridor.KEEPS_A_CELL, "reset must set every cell"),
        (corridor.BEGINS_ENDED, "already over"),
        (corridor.DRAWS, "chance_in_play is False"),
    ],
)
def test_a_fault_in_the_rules_is_named(problems, fault, words):
    assert words in problems(fault)


def starts(cells, chances):
    return lambda self: Starts(np.array(cells), np.array(chances))


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"action_names": ("on", "on")}, "same name"),
        ({"is_valid": lambda self, position: position.cells[0] < 3}, "refuses a position that play reached"),
        ({"is_valid": lambda self, position: True}, "is_valid accepts"),
        ({"starts": starts([[0, 0]], [1])}, "lacks [1, 0]"),
        ({"starts": starts([[0, 0], [1, 0]], [0.4, 0.6])}, "probabilities of starts()"),
        ({"starts": starts([[0, 0], [1, 0]], [1, 1])}, "sum to 1"),
        ({"starts": starts([[0, 0], [0, 0]], [0.5, 0.5])}, "twice"),
    ],
)
def test_a_fault_in_the_class_is_named(problems, members, words):
    assert words in problems(**members)


class Backward(Onward):
    def choose(self, compact, noise):
        return 1 - super().choose(compact, noise)


class Moody(Onward):
    def choose(self, compact, noise):
        return super().choose(compact, noise) * ((compact[:, 0] == 0) | (len(compact) > 1))


class Hopeful(Exact):
    def values(self, compact):
        return super().values(compact) / 2


class Restless(Exact):
    def values(self, compact):
        return super().values(compact) + 1


@pytest.mark.parametrize(
    ("solver", "words"),
    [
        (Backward, "illegal"),
        (Moody, "alone and in a batch"),
        (Hopeful, "but it paid -1"),
        (Restless, "must be 0"),
    ],
)
def test_a_fault_in_a_solver_is_named(problems, solver, words):
    assert words in problems(solver=solver)


def test_an_error_in_a_view_is_located(problems):
    class Broken(GameView):
        def draw_board(self, canvas, snapshot, motion):
            return 1 / 0

    assert f"ZeroDivisionError at {__file__}" in problems(view=Broken)


def test_bounds_are_checked_in_a_game_that_no_other_process_knows(register):
    register("Corridor-v0", type("Corridor", (Listed,), {}), solvers=[Onward, Exact])
    check_game("Corridor-v0")
    with pytest.raises(AssertionError, match="outside an array"):
        check_game("Corridor-v0", env_kwargs={"fault": corridor.OUT_OF_BOUNDS})


@pytest.mark.slow
@pytest.mark.parametrize(("env_id", "options"), CASES)
def test_every_game_passes_with_bounds_checks(env_id, options):
    assert check_game(env_id, env_kwargs=options) is None
