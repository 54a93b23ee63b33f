"""Playing episodes that each start from the policy as it was given."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pargym.envs.sources.source import EnvSource
from pargym.evaluation.benchmarking.budget import UncountedLearningError
from pargym.evaluation.benchmarking.isolation.state import PolicyState
from pargym.policies.player import Player
from pargym.policies.sb3.introspection import is_stock_model
from pargym.rollouts.episodes import play
from pargym.rollouts.recording import Episodes, Judge
from pargym.types import Array


def play_independently(
    source: EnvSource, player: Player, seeds: Array, judge: Judge | None, *, keep_logs: bool
) -> Episodes:
    """As `play`, but what the policy changes in an episode is undone after it. Its generators go on.

    With `keep_logs`, a list or a set that the policy only adds to is left alone, since it cannot teach it.
    """
    if player.solver:
        return play(source, player, seeds, judge)
    # A stock model's answers come from its network alone, and its replay buffer may be huge.
    policy = player.policy.policy if is_stock_model(player.policy) else player.policy
    state = PolicyState([policy, player.wrappers], skip_logs=keep_logs)
    try:
        return _played(partial(play, source, player, judge=judge), player, seeds, state)
    except BaseException:
        state.restore()
        raise


def _played(play_on: Callable[..., Episodes], player: Player, seeds: Array, state: PolicyState) -> Episodes:
    """It begins with the cheapest care between episodes, and plays them again if that proves too little."""
    cares: list[Callable[[], Any] | None] = [None, state.restore_small, state.restore]
    if player.plays_alone:
        cares.remove(None)  # None stands for playing the episodes side by side
    parts: list[Episodes] = []
    if player.plays_alone or player.talks or state.unknown:
        # The first episode shows how much care the others are likely to need.
        parts.append(play_on(seeds[:1]))
        small_changed = state.restore_small()
        if state.restore():
            cares = cares[-1:]
        elif small_changed:
            cares = cares[-2:]
    for care in cares if len(seeds) > len(parts) else ():
        rest = play_on(seeds[len(parts) :], after_episode=care)
        if not state.restore() or care is cares[-1]:
            parts.append(rest)
            break
    if state.unknown and not player.talks:  # a language model seldom repeats itself
        _require_repeat(play_on, parts[0], state)
    return Episodes.joined(parts)


def _require_repeat(play_on: Callable[..., Episodes], first: Episodes, state: PolicyState) -> None:
    """What could not be put back has taught the policy nothing, if it plays its first episode as it did."""
    state.restore(rewind=True)
    again = play_on(first.seeds)
    state.restore()
    if (again.action_prints[0], again.returns[0]) != (first.action_prints[0], first.returns[0]):
        kinds = ", ".join(dict.fromkeys(kind.__name__ for kind in state.unknown))
        raise UncountedLearningError(
            "the policy played its first scored episode differently when it was given it again, so it "
            f"seems to learn while it is scored, in something that cannot be put back ({kinds}); give a "
            "policy that does not learn as it plays, and that draws only from generators which it keeps"
        )
