"""Where a task's policies are measured, and how `random` and par give it a scale."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from pargym.agents.policy_lookup import resolve
from pargym.agents.training.validation import RANDOM_EPISODES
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
from pargym.rollouts.judging import choose_judge
from pargym.rollouts.recording import Episodes
from pargym.rollouts.scale import Figures, Scale, figures_of, why_past_par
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
        self,
        policy: Any,
        observation: str | None = None,
        *,
        judged: bool = True,
        run: int = 0,
        scale: Scale | None = None,
    ) -> Outcome:
        """A policy that has no space of its own is shown one of our games in the form `observation`.

        With the `scale` of its scores, one that beats an exact par by more than chance allows gets none.
        """
        source, game = self.source, self.source.game
        if observation and game and source.is_native:
            source = EnvSource.of(game.replace(observation=observation))
        with preserved_global_rng():
            player = as_run(resolve(policy, source), run)
            if isinstance(player, FunctionPlayer):
                player = replace(player, told_seed=_decoy_seed)
            judge = self._judge if judged else None
            played = play_independently(source, player, self.seeds, judge, keep_logs=self.is_final)
        figures, values = figures_of(game, played), played.returns
        if self.by_efficiency:  # in Hanoi and BricRobo, the best return is that of the fewest moves
            values = played.successes * self._exact_play.lengths / played.lengths
        elif judge and scale and figures.mean > scale.par and not figures.unscored:
            figures = figures._replace(unscored=why_past_par(self.source, played, self._exact_play, scale))
        return Outcome(player, figures, values)

    @cached_property
    def _judge(self) -> Any:
        return choose_judge(self.source, self.seeds).judge

    @cached_property
    def _exact_play(self) -> Episodes:
        exact = "optimal" if self.by_efficiency else self._judge
        return play(self.source, resolve(exact, self.source), self.seeds)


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
    high = final.evaluate(par, judged=False)
    if high.figures.unscored:
        raise UsageError(f"its par has no score: {high.figures.unscored}")
    fields = _random_below(training, final, ReturnSample(high.values))
    fields["curve_means"]["par"] = _validation_mean(training, final, par, CURVE_EPISODES)
    gap = fmean(high.values) - fields["random_mean"]
    error = float(np.std(high.values, ddof=1)) / math.sqrt(len(final.seeds)) / gap
    return fields | {
        "par": high.player.name,
        "par_mean": fmean(high.values),
        "standard_error": round(error, 4) if sampled else 0.0,
    }


def given_scale(training: EnvSource, final: Evaluator, par: float) -> dict[str, Any]:
    """The same, for par's known mean. It says nothing of a training env with other options."""
    fields = _random_below(training, final, ReturnSample(np.full(len(final.seeds), par), exact=True))
    if training is final.source:
        fields["curve_means"]["par"] = par
    return fields | {"par": "given", "par_mean": par, "standard_error": 0.0}


def _random_below(training: EnvSource, final: Evaluator, par: ReturnSample) -> dict[str, Any]:
    low = final.evaluate("random", judged=False).values
    if not are_apart(ReturnSample(low), par):
        raise UsageError(
            f"its par ({fmean(par.returns):.4g}) is not clearly above random ({fmean(low):.4g}), so "
            "there is no scale; give a better par=, or more episodes="
        )
    curve = _validation_mean(training, final, "random", RANDOM_EPISODES)
    return {"random_mean": fmean(low), "curve_means": {"random": curve}}


def _validation_mean(training: EnvSource, final: Evaluator, policy: Any, episodes: int) -> float:
    evaluator = validation_evaluator(training, episodes, final.by_efficiency)
    return fmean(evaluator.evaluate(policy, judged=False).values)
