"""A policy that is the user's own code: listing its chance, and making sure that it has no memory."""

import reprlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from pargym.envs.sources.source import EnvSource
from pargym.errors import UsageError
from pargym.evaluation.tables.policy_memory import PolicyMemory
from pargym.imports import on_path
from pargym.listing.plain.chance.continuous import ContinuousDraw
from pargym.listing.plain.chance.core import Chance, Options, Sampler, TooManyReplays, Unrepeatable
from pargym.listing.plain.chance.generators import Random
from pargym.listing.plain.chance.missed import MissedGenerators
from pargym.listing.plain.markers.marker import Marker, questions
from pargym.listing.plain.markers.slots import promote
from pargym.listing.plain.signals import Refusal, Restart, Signal, raised, refuse, send
from pargym.listing.plain.stand_ins import standing_in
from pargym.listing.plain.state.memory import PositionWalk
from pargym.listing.plain.state.reach import Reach
from pargym.listing.plain.state.values import restore
from pargym.policies.player import Player, PolicyError
from pargym.rollouts.queries import Positions
from pargym.types import Array

_REMEMBERS = "its answer depends on what it saw before"
_MOST_REPLAYS = 50_000  # for one position
_ASKED_FAR_AHEAD, _MOST_RESTARTS = 200, 100
_WALKED_STEPS, _LONGEST_WALK, _SPARE_REPLAYS = 3000, 1000, 10_000


class UsersCode:
    """Its draws are listed as an env's are. Ask it within `taken_over`."""

    def __init__(self, source: EnvSource, player: Player) -> None:
        assert source.table is not None
        self._source, self._player, self._model = source, player, source.table
        self._chance = Chance(_MOST_REPLAYS, _position)
        self.draws, self._asked = False, 0

    @contextmanager
    def taken_over(self) -> Iterator[None]:
        home = self._player.home
        with standing_in() as stand_ins, on_path(home.folder) if home else nullcontext():
            reach = Reach([("", self._player.policy)])
            stand_ins.take_over_all(reach)
            self._missed, self._memory = MissedGenerators(stand_ins.desk), PolicyMemory(reach)
            self._rng = Random(0)  # It is made last, or it would pass for one of the user's.
            stand_ins.desk.chance, stand_ins.desk.is_step = self._chance, True
            is_refused = True
            try:
                yield
                is_refused = False
            finally:
                stand_ins.shims.remove()
                # Calls with no draw are true calls. A replay must leave no trace.
                if is_refused or stand_ins.desk.was_used:
                    self._memory.put_back()

    def probabilities(self, rows: Array) -> Array:
        """It is asked about the rows in their order."""
        self._asked += len(rows)
        restarts = 0
        while True:
            raised.signal, questions.is_open = None, True
            try:
                chances = self._answers(_OutsideEpisodes(self._source, self._player, self._model, rows))
            except Restart:  # to find the line for a refusal
                if (restarts := restarts + 1) > _MOST_RESTARTS:
                    self._refuse("it keeps a draw with endless outcomes")
                continue
            except Refusal as refusal:
                self._refuse(str(refusal))
            except Unrepeatable:
                self._refuse(_REMEMBERS)
            except TooManyReplays:
                self._refuse(f"its draws have more than {_MOST_REPLAYS:,} outcomes in one position")
            except PolicyError as error:
                if ContinuousDraw.__name__ not in str(error) and Marker.__name__ not in str(error):
                    raise
                self._refuse("it uses a clock, or a draw with endless outcomes, as a number")
            finally:
                raised.signal = None
            return chances

    def require_no_memory(self, rows: Array, chances: Array) -> None:
        """Ask again after other pasts: in its own episodes, and in each row after each that leads there."""
        mdp, rng = self._model.rows.mdp, self._rng
        playing = np.flatnonzero(chances.any(axis=1))
        rows, chances = rows[playing], chances[playing]
        chain = mdp.chain(chances, rows)[:, rows]
        starts, order = np.flatnonzero(mdp.starts[rows]).tolist(), list[int]()
        # A policy with many draws is asked less often.
        most = int(
            min(
                _WALKED_STEPS,
                50 * len(rows) + 200,
                _SPARE_REPLAYS * self._asked / max(self._chance.replays, 1),
            )
        )
        while starts and len(order) < most:
            place = rng.choice(starts)
            for _ in range(min(self._model.max_steps or _LONGEST_WALK, most)):
                order.append(place)
                # Each successor is as likely as any other, so that rare pasts come up too.
                if not len(following := chain.indices[chain.indptr[place] : chain.indptr[place + 1]]):
                    break
                place = rng.choice(following.tolist())
        pairs = np.column_stack(chain.nonzero())
        places = np.concatenate([order, pairs[:: len(pairs) // (most + 1) + 1].ravel()]).astype(np.int64)
        if self._missed.find_suspects():
            self.draws = True  # so that each call is watched
            self.probabilities(rows)
        self._require_same(rows[places], chances[places])
        with self._memory.far_ahead() as has_counts:
            if has_counts:
                try:
                    self._require_same(rows[places[:_ASKED_FAR_AHEAD]], chances[places[:_ASKED_FAR_AHEAD]])
                except PolicyError:
                    self._refuse(_REMEMBERS)

    def _require_same(self, rows: Array, chances: Array) -> None:
        differs = ~np.isclose(self.probabilities(rows), chances, rtol=0, atol=1e-5).all(axis=1)
        for row in rows[differs]:
            seen = reprlib.repr(self._model.observations[self._model.rows.shown[row]])
            self._refuse(
                f"it gave different actions at {seen}, so {_REMEMBERS}, or on chance that cannot be listed"
            )

    def _answers(self, now: Positions) -> Array:
        """All at once, unless it draws."""
        everyone = now.live
        if not self.draws:
            before, self._chance.sampler = self._memory.save(), _NoDraws(self._rng)
            try:
                return self._listed(now.probabilities)
            except _Drew:
                self.draws, raised.signal = True, None
                restore(before)
            finally:
                self._chance.sampler = None
        chances = np.empty((len(everyone), self._model.actions.count))
        for row in everyone:
            now.live = everyone[row : row + 1]
            chances[row] = self._answer(now)
        return chances

    def _answer(self, now: Positions) -> Any:
        """Each replay starts from the same memory. The policy then goes on from any one of them."""
        before, afterwards = self._memory.save(), list[Any]()

        def call() -> Array:
            restore(before)
            answer = now.probabilities()
            if self._rng.random() * (len(afterwards) + 1) < 1:
                afterwards.append(self._memory.save())
            else:
                afterwards.append(afterwards[-1])
            return answer

        chances = self._listed(call)
        restore(afterwards[-1])
        return chances

    def _listed(self, call: Callable[[], Array]) -> Any:
        questions.asked.clear()
        outcomes = self._chance.outcomes(self._missed.watching(call, self._chance), _MOST_REPLAYS)
        if questions.asked:
            promote(origin for origins in questions.asked for origin in origins)
        return sum(chance * answer for answer, chance in outcomes)

    def _refuse(self, cause: str) -> NoReturn:
        raise UsageError(
            f"a table cannot evaluate {self._player.name}: {cause}; use compare for it, or give its "
            "probabilities as an (S, A) array"
        ) from None


class _Drew(Signal):
    pass


class _NoDraws(Sampler):
    def pick(self, options: Options) -> NoReturn:
        send(_Drew())


class _Info(dict[str, Any]):
    """A row is no step of any one episode, so a function may not read those two entries."""

    def __or__(self, other: Any) -> "_Info":  # type: ignore[override]
        return self

    def __missing__(self, key: str) -> NoReturn:
        if key in ("step", "seed"):
            refuse(f'it reads info["{key}"], so that a position does not decide its action')
        raise KeyError(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self or key in ("step", "seed") else default


class _OutsideEpisodes(Positions):
    def info(self, row: int) -> dict[str, Any]:
        return _Info(super().info(row))


def _position(frames: list[FrameType]) -> Hashable | None:
    walk = PositionWalk({})
    key = walk.key(
        tuple(tuple(frame.f_locals.items()) for frame in frames if frame.f_globals is not globals())
    )
    return key if walk.is_complete else None
