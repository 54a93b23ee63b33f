"""Where a task's policies are measured, and how `random` and par give it a scale."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from pargym.agents.policy_lookup import resolve
from pargym.agents.training.validation import RANDOM_EPISODES, quick_judge
from pargym.envs.sources.source import EnvSource, make_source
from pargym.errors import UsageError
from pargym.evaluation.benchmarking.isolation.playing import play_independently
from pargym.evaluation.benchmarking.suites import MeasuredTask
from pargym.evaluation.statistics import ReturnSample, are_apart
from pargym.policies.function import FunctionPlayer
from pargym.policies.player import Player
from pargym.policies.text.player import as_run
from pargym.randomness.global_rng import preserved_global_rng
from pargym.randomness.seeds import DEFAULT_SEED, VALIDATION_SEED
from pargym.rollouts.all_starts import seeds_for_all
from pargym.rollouts.episodes import play
from pargym.rollouts.scale import Figures, figures_of
from pargym.types import Array

CURVE_EPISODES = 32  # few, so that a curve costs little beside the training


class Outcome(NamedTuple):
    """How a policy did. `values` has what each episode counts as: its return, or its efficiency."""

    player: Player
    figures: Figures
    values: Array


@dataclass(eq=False)
class Evaluator:
    """Measures policies on fixed episodes."""

    source: EnvSource
    seeds: Array
    by_efficiency: bool = False
    is_final: bool = False  # so that no learning follows, which could read a log that the policy kept

    def evaluate(
        self, policy: Any, observation: str | None = None, *, judged: bool = True, run: int = 0
    ) -> Outcome:
        """A policy that has no space of its own is shown one of our games in the form `observation`."""
        source, game = self.source, self.source.game
        if observation and game and source.is_native:
            source = EnvSource.of(game.replace(observation=observation))
        with preserved_global_rng():
            player = as_run(resolve(policy, source), run)
            if isinstance(player, FunctionPlayer):
                player = replace(player, told_seed=_decoy_seed)
            judge = self._judge if judged else None
            played = play_independently(source, player, self.seeds, judge, keep_logs=self.is_final)
        values = played.successes * self._fewest / played.lengths if self.by_efficiency else played.returns
        return Outcome(player, figures_of(game, played), values)

    @cached_property
    def _judge(self) -> Any:
        return quick_judge(self.source, self.seeds)

    @cached_property
    def _fewest(self) -> Array:
        """In Hanoi and BricRobo, the best return is that of the fewest moves."""
        return play(self.source, resolve("optimal", self.source), self.seeds).lengths


@dataclass(eq=False)
class Problem:
    """A task with its envs. The learning curve is measured in the training env, and the score in `final`."""

    spec: MeasuredTask
    training: EnvSource
    final: Evaluator
    validation: Evaluator = field(init=False)

    def __post_init__(self) -> None:
        self.validation = validation_evaluator(self.training, CURVE_EPISODES, self.spec.by_efficiency)

    @classmethod
    def of(cls, spec: MeasuredTask) -> "Problem":
        """For a published task."""
        final = make_source(spec.env, spec.env_kwargs | spec.test_kwargs)
        return cls(
            spec,
            make_source(spec.env, spec.env_kwargs),
            final_evaluator(final, spec.episodes, spec.by_efficiency),
        )


def final_evaluator(source: EnvSource, episodes: int | str, by_efficiency: bool) -> Evaluator:
    """Its seeds are those that `compare` plays by default."""
    if isinstance(episodes, int):
        return Evaluator(source, source.seeds(DEFAULT_SEED, episodes), by_efficiency, is_final=True)
    if source.game is None or not source.is_native:
        raise UsageError('episodes="all" is for one of pargym\'s games with no wrappers; give a number')
    return Evaluator(source, seeds_for_all(source.game, DEFAULT_SEED), by_efficiency, is_final=True)


def validation_evaluator(source: EnvSource, episodes: int, by_efficiency: bool) -> Evaluator:
    return Evaluator(source, source.seeds(VALIDATION_SEED, episodes), by_efficiency)


def _decoy_seed(seed: int) -> int:
    """A seed for the policy's own use. A model of the env that had the episode's would know what is to come.

    An odd multiplier keeps the episodes' seeds apart. The result fits 31 bits, which every library takes.
    """
    return 2**30 + seed * 0x9E3779B1 % 2**30


def measure_scale(training: EnvSource, final: Evaluator, par: Any, *, sampled: bool) -> dict[str, Any]:
    """Play `random` and par. The result has the fields of a `MeasuredTask` that they decide."""
    low, high = (final.evaluate(policy, judged=False) for policy in ("random", par))
    if high.figures.unscored:
        raise UsageError(f"its par has no score: {high.figures.unscored}")
    gap = fmean(high.values) - fmean(low.values)
    if not are_apart(ReturnSample(low.values), ReturnSample(high.values)):
        raise UsageError(
            f"its par ({fmean(high.values):.4g}) is not clearly above random ({fmean(low.values):.4g}), so "
            "there is no scale; give a better par=, or more episodes="
        )
    curve = {"random": ("random", RANDOM_EPISODES), "par": (par, CURVE_EPISODES)}
    error = float(np.std(high.values, ddof=1)) / math.sqrt(len(final.seeds)) / gap
    return {
        "par": high.player.name,
        "par_mean": fmean(high.values),
        "random_mean": fmean(low.values),
        "standard_error": round(error, 4) * sampled,
        "curve_means": {
            name: fmean(
                validation_evaluator(training, count, final.by_efficiency)
                .evaluate(policy, judged=False)
                .values
            )
            for name, (policy, count) in curve.items()
        },
    }
