"""Adding up moves into episodes. Moves wait until there are many, since each NumPy call has a fixed cost."""

from dataclasses import dataclass, field, fields
from typing import Annotated, Any, Protocol, get_args

import numpy as np

from pargym.compiling.decorators import kernel
from pargym.policies.player import UNREADABLE
from pargym.randomness.streams import mix
from pargym.rollouts.failures import LOST, LoopDetector, classify, fingerprints
from pargym.rollouts.rollout import Endings, Moves
from pargym.solvers.base import ExactSolver, Verdicts
from pargym.types import Array, Record

_WAITING_BYTES = 2**22
_WAITING_STEPS = 1024

WORST_MOVE = np.dtype([("regret", "f8"), ("step", "i8"), ("action", "i8"), ("best_action", "i8")])
_HABITS = np.dtype([("actions", "u8"), ("repeated", "i8"), ("legal_until", "i8")])


class Judge(Protocol):
    def judge(self, states: Array, actions: Array, /) -> Verdicts: ...


@dataclass
class Episodes:
    """An entry for each seed, of the type that each column names.

    `regrets`, `optimal_moves` and the worst moves mean something only if `judged`, and the two about
    failures only in an episode without success.
    """

    seeds: Annotated[Array, np.uint64]
    returns: Annotated[Array, float]
    lengths: Annotated[Array, int]
    successes: Annotated[Array, bool]
    truncations: Annotated[Array, bool]
    illegal_moves: Annotated[Array, int]
    judged: Annotated[Array, bool]
    regrets: Annotated[Array, float]
    optimal_moves: Annotated[Array, int]
    worst_moves: Annotated[Array, WORST_MOVE]
    worst_observations: Annotated[Array, object]  # the env's own, before those moves
    failure_kinds: Annotated[Array, np.int8]  # indices of `failures.KINDS`
    failure_steps: Annotated[Array, int]
    action_prints: Annotated[Array, np.uint64]  # equal where two episodes had the same actions
    told_success: Annotated[Array, bool]  # whether the env said anything of success
    had_masks: Annotated[Array, bool]
    unreadable: Annotated[Array, int]  # how many of a language model's moves were
    cached_replies: Annotated[Array, int]
    gave_up: Annotated[Array, bool]
    overruled: Annotated[Array, float]  # if asked for: how many first choices the masks overruled
    trace: dict[str, Array] = field(default_factory=dict)  # if asked for: a row for each move, by episode

    @classmethod
    def joined(cls, parts: "list[Episodes]") -> "Episodes":
        """Without their traces."""
        columns: Any = (np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS)
        return cls(*columns)


_COLUMNS = {each.name: get_args(each.type)[1] for each in fields(Episodes)[:-1]}


class EpisodeRecorder:
    """The accounts of the episodes on `seeds`. A rollout's rows are numbered from `first` among them."""

    def __init__(self, seeds: Array, judge: Judge | None, trace: bool) -> None:
        columns: Any = (np.zeros(len(seeds), kind) for kind in _COLUMNS.values())
        self._episodes = Episodes(*columns)
        self._episodes.seeds[:], self._episodes.judged[:] = seeds, judge is not None
        self._judge = judge
        self._traced: list[dict[str, Array]] | None = [] if trace else None
        self._habits = np.zeros(len(seeds), _HABITS)
        self._waiting: list[Moves] = []
        self._waiting_bytes = 0
        self._loops: dict[int, LoopDetector] = {}
        self._settled = np.zeros(len(seeds), np.bool_)  # ended, with no loop to look for
        self._cut_short: dict[int, Array | None] = {}  # ended, and not yet classified: the last position

    def add(self, first: int, moves: Moves) -> None:
        if len(moves.rows):
            self._waiting.append(moves._replace(rows=moves.rows + first) if first else moves)
            self._waiting_bytes += moves.observations.nbytes
        if self._waiting_bytes > _WAITING_BYTES or len(self._waiting) >= _WAITING_STEPS:
            self._post()

    def end(self, first: int, endings: Endings, overruled: Array | None = None) -> None:
        episodes, rows = self._episodes, slice(first, first + len(endings.lengths))
        episodes.lengths[rows], episodes.truncations[rows] = endings.lengths, endings.truncated
        episodes.failure_kinds[rows], episodes.failure_steps[rows] = LOST, endings.lengths
        episodes.had_masks[rows], episodes.gave_up[rows] = endings.had_masks, endings.gave_up
        episodes.cached_replies[rows] = endings.cached_replies
        if overruled is not None:
            episodes.overruled[rows] = overruled
        if endings.successes is not None:
            episodes.successes[rows], episodes.told_success[rows] = endings.successes, True
        self._settled[rows] = episodes.successes[rows] | endings.terminated
        if len(cut := np.flatnonzero(~self._settled[rows])):
            numeric = endings.observations.dtype != object
            last: Any = fingerprints(endings.observations[cut])[:, None] if numeric else [None] * len(cut)
            self._cut_short.update(zip((cut + first).tolist(), last, strict=True))

    def close(self) -> Episodes:
        self._post()
        self._episodes.action_prints[:] = self._habits["actions"]
        if self._traced:
            columns = {key: np.concatenate([part[key] for part in self._traced]) for key in self._traced[0]}
            order = np.argsort(rows := columns.pop("rows"), kind="stable")
            columns["seeds"] = self._episodes.seeds[rows]
            self._episodes.trace = {key: column[order] for key, column in columns.items()}
        return self._episodes

    def _post(self) -> None:
        if self._waiting:
            columns: Any = (
                None if each[0] is None else np.concatenate(each) for each in zip(*self._waiting, strict=True)
            )
            moves = Moves(*columns)
            self._waiting, self._waiting_bytes = [], 0
            self._count(moves)
            self._follow(moves)
        episodes = self._episodes
        for row, last in self._cut_short.items():
            positions = None if last is None else self._loops.get(row, LoopDetector()).extend(last)
            found = classify(positions, episodes.lengths[row], self._habits["legal_until"][row])
            episodes.failure_kinds[row], episodes.failure_steps[row] = found
            self._settled[row] = True
        self._cut_short = {}
        self._loops = {row: positions for row, positions in self._loops.items() if not self._settled[row]}

    def _count(self, moves: Moves) -> None:
        episodes, rows = self._episodes, moves.rows
        columns = {name: column for name, column in moves._asdict().items() if column is not None}
        if moves.replies is not None:
            np.add.at(episodes.unreadable, rows, (moves.actions == UNREADABLE).astype(np.int64))
        np.add.at(episodes.returns, rows, moves.rewards)
        np.add.at(episodes.illegal_moves, rows, moves.illegal.astype(np.int64))
        if self._judge:
            verdicts = judged(self._judge, moves)
            np.add.at(episodes.regrets, rows, verdicts.regrets)
            np.add.at(episodes.optimal_moves, rows, verdicts.was_optimal.astype(np.int64))
            self._keep_worst(moves, verdicts)
            columns |= {"regrets": verdicts.regrets, "best_actions": verdicts.best_actions}
        if self._traced is not None:
            self._traced.append(columns)

    def _keep_worst(self, moves: Moves, verdicts: Verdicts) -> None:
        """Of each episode's costliest moves, the first."""
        worst = self._episodes.worst_moves
        worse = np.flatnonzero(verdicts.regrets > worst["regret"][moves.rows])
        worse = worse[np.argsort(-verdicts.regrets[worse], kind="stable")]
        rows, firsts = np.unique(moves.rows[worse], return_index=True)
        for name, column in zip(
            worst.dtype.names or (),
            (verdicts.regrets, moves.steps, moves.numbers, verdicts.best_actions),
            strict=True,
        ):
            worst[name][rows] = column[worse[firsts]]
        seen = moves.observations[worse[firsts]]
        self._episodes.worst_observations[rows] = np.fromiter(seen, object, len(seen))

    def _follow(self, moves: Moves) -> None:
        if moves.actions.ndim == 1 and moves.actions.dtype.kind in "iu":
            _note_habits(self._habits, moves.rows, moves.steps, moves.actions.astype(np.int64), moves.illegal)
        else:
            np.maximum.at(self._habits["legal_until"], moves.rows, moves.steps + 1)
        open_moves = np.flatnonzero(~self._settled[moves.rows])
        if len(open_moves) and moves.observations.dtype != object:
            open_moves = open_moves[np.argsort(moves.rows[open_moves], kind="stable")]
            rows, firsts = np.unique(moves.rows[open_moves], return_index=True)
            positions = fingerprints(moves.observations)[open_moves]
            for row, own in zip(rows.tolist(), np.split(positions, firsts[1:]), strict=True):
                self._loops.setdefault(row, LoopDetector()).extend(own)


def judged(judge: Judge, moves: Moves) -> Verdicts:
    """A voided move leaves the position as it was, so it loses just what the step costs."""
    states = moves.observations if moves.states is None else moves.states
    judge = judge.at_step(moves.steps) if isinstance(judge, ExactSolver) else judge
    if (voided := moves.voided) is None:
        return judge.judge(states, moves.numbers)
    regrets, best_actions, was_optimal = judge.judge(states, np.where(voided, 0, moves.actions))
    return Verdicts(np.where(voided, 0.0 - moves.rewards, regrets), best_actions, was_optimal & ~voided)


@kernel(allocates=False)
def _note_habits(habits: Array, rows: Array, steps: Array, actions: Array, illegal: Array) -> None:
    """From `legal_until` on, an episode has only repeated one illegal action."""
    for k in range(len(rows)):
        habit: Record = habits[rows[k]]
        habit.actions = mix(habit.actions + np.uint64(actions[k] + 1))
        if not illegal[k]:
            habit.legal_until = steps[k] + 1
        elif actions[k] != habit.repeated:
            habit.legal_until = steps[k]
        habit.repeated = actions[k]
