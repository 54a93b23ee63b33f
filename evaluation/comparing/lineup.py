"""Who plays in a comparison, who scores 0 and 1, and who judges the moves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pargym.agents.policy_lookup import resolve, resolve_all, unused_name
from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError, invalid
from pargym.policies.player import Player
from pargym.rollouts.judging import choose_judge
from pargym.solvers.base import Random
from pargym.solvers.references import references_of

Players = dict[str, list[Player]]


@dataclass(frozen=True)
class Lineup:
    """`par` and `random` are names among `players`, and `judge` is a solver's."""

    players: Players
    par: str | None
    random: str | None
    judge: str | None
    warnings: list[str]
    notes: list[str]

    @property
    def everyone(self) -> list[Player]:
        return [player for group in self.players.values() for player in group]


def line_up(source: EnvSource, policies: Any, par: str | None = None, also: Sequence[str] = ()) -> Lineup:
    """Where no policy is a solver, the quick ones are added. So are `par` and `also`, unless they play."""
    references, players = references_of(source), resolve_all([] if policies is None else policies, source)
    slow = []
    if not any(player.solver for group in players.values() for player in group):
        slow = [name for name in references.names if not references.is_quick(name)]
        for name in references.names:
            if name not in slow:
                players[unused_name(name, players)] = [resolve(name, source)]
    if (
        par is not None
        and par not in players
        and not (isinstance(par, str) and references.knows(par.split(",")[0]))
    ):
        raise invalid("par", par, f"the name of a solver or of a compared policy ({', '.join(players)})")
    for name in [*also] if par is None else [par, *also]:
        if name not in players:
            players[name] = resolve_all({name: name}, source)[name]
    if par is not None and not _played_as(players, Random.name):
        players[unused_name(Random.name, players)] = [resolve(Random.name, source)]
    if not players:
        raise UsageError(f"every solver takes minutes at this size; name those you want: {', '.join(slow)}")

    notes = list(dict.fromkeys(note for group in players.values() for each in group for note in each.notes))
    if slow := [name for name in slow if name not in players]:
        notes.append(f"Left out, as taking minutes at this size (name one to add it): {', '.join(slow)}.")
    par = par or _played_as(players, references.par) or _played_as(players, references.exact)
    return Lineup(
        players,
        par,
        _played_as(players, Random.name),
        references.exact,
        _leaks(source, players),
        [*notes, *references.notes],
    )


def with_fair_judge(source: EnvSource, lineup: Lineup, seeds: Any, positions: Any) -> Lineup:
    """The same lineup, with no judge if its values do not hold in these episodes."""
    is_playing = _played_as(lineup.players, lineup.judge) is not None
    _, why_not = choose_judge(source, seeds, positions, may_be_slow=is_playing)
    if not why_not:
        return lineup
    return replace(
        lineup, judge=None, notes=[*lineup.notes, f"No regrets, and no moves called optimal: {why_not}."]
    )


def solver_label(group: list[Player]) -> str | None:
    solver = group[0].solver
    return solver.label if solver and len(group) == 1 else None


def _played_as(players: Players, solver: str | None) -> str | None:
    """The name under which that solver plays with its default settings. A name alone proves nothing."""
    return next((name for name, group in players.items() if solver and solver_label(group) == solver), None)


def _leaks(source: EnvSource, players: Players) -> list[str]:
    leaks = {
        name: f"Warning: {name} {leak}."
        for name, group in players.items()
        for player in group
        if source.game and player.trained_on and (leak := source.game.leak_from(player.trained_on))
    }
    return list(leaks.values())
