"""The one scale of scores, and the rules for withholding a score or a regret that would mislead."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from pargym.envs.game import Game
from pargym.envs.sources.source import EnvSource
from pargym.rollouts.recording import Episodes
from pargym.solvers.base import TIE, Random

_DEVIATIONS = 3  # by chance alone, an equal of par is this far ahead about once in 700 times
_SPARED_FAILURES = 6  # to meet none where so many are expected is about as rare


class Scale(NamedTuple):
    """The mean returns that score 0 and 1."""

    random: float
    par: float

    @classmethod
    def between(cls, random: float | None, par: float | None) -> "Scale | None":
        """There is no scale unless both are known and finite, and par is above `random`."""
        if random is None or par is None or not 0 < par - random < float("inf"):
            return None
        return cls(random, par)

    @classmethod
    def of(cls, baselines: Mapping[str, float]) -> "Scale | None":
        """From the mean returns of `random` and par, by their names."""
        par = next((mean for name, mean in baselines.items() if name != Random.name), None)
        return cls.between(baselines.get(Random.name), par)

    def score(self, mean: Any) -> Any:
        return (mean - self.random) / (self.par - self.random)

    def mean(self, score: Any) -> Any:
        return self.random + score * (self.par - self.random)


def why_no_score(episodes: Episodes) -> str | None:
    """Why these episodes' returns may not be put on a scale, if they may not."""
    if episodes.gave_up.any():
        return (
            "a plan that runs out ends its episode, which saves the cost of the steps to come and so "
            "flatters its return and its regret; judge it by success"
        )
    return None


def why_past_par(
    source: EnvSource, episodes: Episodes, par: Episodes, scale: Scale, *, exact: bool = False
) -> str | None:
    """Why these episodes may get no score, if they beat the exact solver's by more than chance allows.

    `par` has that solver's episodes on the same seeds. `exact` says that neither mean owes anything to luck.
    """
    leads = episodes.returns - par.returns
    # Under wrappers, such as for sticky actions, the solver's play need not be the best.
    if source.wrappers or (source.game and not source.is_native) or leads.mean() <= TIE:
        return None
    # In fair play a return plus its regret is par's on average, however bad the moves were.
    leads = leads + episodes.regrets.clip(min=0)
    # A policy that takes a legal risk may have been spared a few failures, each as bad as random play.
    spared = 0 if episodes.illegal_moves.any() else _SPARED_FAILURES * (scale.par - scale.random)
    if not exact and leads.sum() <= max(_DEVIATIONS * float(np.linalg.norm(leads)), spared):
        return None
    return (
        "it beat the exact par by more than chance allows; the likely cause is illegal moves that pay, "
        "or seeing the future through the episode's seed"
    )


def why_no_regret(game: Game | None, episodes: Episodes) -> str | None:
    """Why the sum of these episodes' regrets would flatter the policy, if it would."""
    if game and game.illegal_moves_are_free and episodes.illegal_moves[episodes.truncations].any():
        return (
            "episodes were cut short with illegal moves, which have no regret, so the figure would hide "
            "all the play that was given up"
        )
    return why_no_score(episodes)


class Figures(NamedTuple):
    """What some episodes say of a policy. `unscored` is the reason why `mean` may get no score."""

    mean: float
    success: float | None
    regret: float | None
    unscored: str | None


def figures_of(game: Game | None, episodes: Episodes) -> Figures:
    """The means over the episodes. The regret is None unless they were judged and it is fair."""
    return Figures(
        fmean(episodes.returns),
        fmean(episodes.successes) if episodes.told_success.any() else None,
        fmean(episodes.regrets) if episodes.judged.all() and not why_no_regret(game, episodes) else None,
        why_no_score(episodes),
    )
