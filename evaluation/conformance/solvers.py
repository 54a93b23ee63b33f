"""Checks on each solver that applies to a game."""

import pickle
from typing import Any

import numpy as np

from pargym.evaluation.conformance.random_play import RandomPlay, expect
from pargym.pickling import dumps
from pargym.solvers.base import ExactSolver, Solver
from pargym.solvers.catalog import has_own_solvers, list_solvers, make_solver

_POSITIONS = 100


def solvers_play_legal_moves(sample: RandomPlay) -> None:
    asked = sample.play.before.rows(_some(sample))
    for solver in _solvers(sample):
        actions, _ = solver.predict(asked.compact)
        expect(
            actions.shape == (len(asked.compact),) and actions.dtype.kind in "iu",
            f"{solver.name} must choose an integer for each observation",
        )
        named = (actions >= 0) & (actions < sample.game.n_actions)
        expect(
            named.all() and asked.masks[np.arange(len(actions)), actions].all(),
            f"{solver.name} chose an illegal action",
        )


def solvers_remember_nothing(sample: RandomPlay) -> None:
    compact = sample.play.before.compact[_some(sample)]
    for solver in _solvers(sample):
        travelled = pickle.loads(dumps(solver))
        alone = [int(travelled.predict(observation)[0]) for observation in sample.game.onehot(compact)]
        expect(
            alone == solver.predict(compact)[0].tolist(),
            f"{solver.name} chooses differently alone and in a batch; if it plays at random, it must set "
            "samples = True and take its chance from the noise",
        )


def solvers_take_a_final_position(sample: RandomPlay) -> None:
    seen = sample.seen
    if len(final := seen.compact[seen.slots["terminated"]][:_POSITIONS]):
        for solver in _solvers(sample):
            solver.predict(final)
            if isinstance(solver, ExactSolver):
                expect(
                    not solver.values(final).any(), f"{solver.name}'s values must be 0 once the game is over"
                )


def exact_values_add_up(sample: RandomPlay) -> None:
    """Bellman's equation, which without chance must hold for every single move."""
    play = sample.play
    for solver in _solvers(sample):
        if isinstance(solver, ExactSolver) and not sample.game.chance_in_play:
            claimed = solver.values(play.before.compact)[np.arange(len(play.actions)), play.actions]
            later = np.where(play.after.slots["terminated"], 0, solver.values(play.after.compact).max(axis=1))
            wrong = ~np.isclose(claimed, play.rewards + later)
            row = wrong.argmax()
            expect(
                not wrong.any(),
                f"{solver.name} values action {play.actions[row]} at {play.before.compact[row].tolist()} as "
                f"{claimed[row]:g}, but it paid {play.rewards[row]:g} and led to a value of {later[row]:g}",
            )


def _solvers(sample: RandomPlay) -> list[Solver[Any]]:
    """A par that comes from the rules is pargym's own, and needs no check."""
    names = list_solvers(sample.game) if has_own_solvers(sample.game) else []
    return [make_solver(name, sample.game, seed=0) for name in names]


def _some(sample: RandomPlay) -> Any:
    return np.random.default_rng(0).integers(len(sample.play.actions), size=_POSITIONS)


CHECKS = (
    solvers_play_legal_moves,
    solvers_remember_nothing,
    solvers_take_a_final_position,
    exact_values_add_up,
)
