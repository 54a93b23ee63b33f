"""The whole way from a plain env to its model: take it over, list its states, and check them."""

import gc
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from pargym.envs.sources.copies import Copier, discarding
from pargym.envs.sources.source import EnvSource
from pargym.envs.sources.wrappers import Env
from pargym.envs.table.interfaces import TableEnv
from pargym.errors import UsageError
from pargym.listing.plain import describing
from pargym.listing.plain.chance.core import Unrepeatable
from pargym.listing.plain.chance.generators import Random
from pargym.listing.plain.checks.given_seeds import HIDES, require_shown_starts
from pargym.listing.plain.checks.given_state import StateCheck
from pargym.listing.plain.checks.play import Disagreement, PlayCheck
from pargym.listing.plain.estimates import SizeWatch, random_play
from pargym.listing.plain.markers.marker import questions
from pargym.listing.plain.markers.slots import Role, Slot
from pargym.listing.plain.recognising import differences, outside, prefixed
from pargym.listing.plain.search import StateSearch, TooManyStates
from pargym.listing.plain.settings import Settings
from pargym.listing.plain.signals import Refusal, Restart
from pargym.listing.plain.stand_ins import StandIns, sparing_generators, standing_in
from pargym.listing.plain.state.memory import Memory
from pargym.listing.plain.state.reach import Reach
from pargym.listing.plain.stepper import Stepper
from pargym.progress import Bar, progress
from pargym.tabular import graph as graphs
from pargym.tabular.bisimulation import minimized
from pargym.tabular.model import Model, Origin

_TRIAL_EPISODES, _TRIAL_STEPS = 8, 12
_MOST_RESTARTS = 1000
_COMPARED_MAKINGS = 20
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def list_env(source: EnvSource, settings: Settings) -> EnvSource:
    """The source with its table. A refusal's message calls the env "it"."""
    if source.table is not None and settings == Settings(max_replays=settings.max_replays):
        return source
    if source.table is not None and source.is_only_a_table:
        return EnvSource.of(_with_step_limit(source.table, settings))
    make = source.maker
    assert make is not None
    with sparing_generators(make):
        if settings.max_steps is not None:
            make = partial(_limited, make, settings.max_steps)
        # An env may draw in `__init__`, and two may then be equal by luck. So copies of one are best.
        copier = make if isinstance(make, Copier) else _faithful_copier(make()) if settings.may_copy else None
        source = replace(source, maker=copier or make, table=None)
        env, other, wrappers = source.make(), source.make(), source.wrapper_names()
        varied = set() if copier else _varied_attributes(make, env, settings)
    if isinstance(env.unwrapped, TableEnv):
        raise UsageError("its chance is in compiled code; wrap the env that it was listed from")
    with discarding(env), discarding(other), standing_in() as stand_ins, _collecting_seldom():
        model = _Lister(env, settings, stand_ins).run(
            other, Origin.of(source.id, source.env_kwargs, wrappers), varied
        )
    return replace(source, table=model)


class _Lister:
    def __init__(self, env: Env, settings: Settings, stand_ins: StandIns) -> None:
        self._whole, self._desk = env, stand_ins.desk
        actions = describing.actions_of(env)
        chain, self._time_limit = describing.without_time_limits(describing.without_watchers(env))
        is_blackjack = describing.is_plain_blackjack(chain)
        if is_blackjack:
            settings = replace(settings, state=describing.blackjack_state)
        self._settings, self._shims = settings, stand_ins.shims

        vars(chain[-1])["_np_random"] = stand_ins.unseeded
        reach = Reach(prefixed(chain))
        stand_ins.take_over_all(reach)
        self._memory = Memory(reach, chain[-1])
        self._stepper = Stepper(chain[0], actions, settings, self._memory, self._desk)
        self._stepper.trusts_state = is_blackjack

    def run(self, other: Env, origin: Origin, varied: set[str]) -> Model:
        """`other` is a second env, for ordinary play. `varied` has the attributes in which it may differ."""
        try:
            with progress("Listing states", None, logged=True) as bar:
                search = self._search(bar)
            self._leave_as_made()
            self._require_set_by_reset(varied)
            PlayCheck(self._stepper, search).run(describing.without_watchers(other)[0])
        except (Exception, Refusal) as error:
            self._refuse(error)
        finally:
            self._leave_as_made()
        return self._model(search, origin)

    def _require_set_by_reset(self, names: set[str]) -> None:
        """An env that cannot be copied must be the same each time that it is made, once it is reset."""
        anew = [place.slot.label for place in self._memory.places if not place.slot.is_carried]
        if varied := outside(sorted(names), anew):
            remedy = "let it draw in reset, or give it a seed"
            if not self._settings.may_copy:
                remedy = "give pargym.tabulate(env) in its place"
            raise UsageError(f"it has another {', '.join(varied[:3])} each time that it is made; {remedy}")

    def _leave_as_made(self) -> None:
        self._desk.chance = None
        self._shims.remove()
        self._memory.put_back()

    def _search(self, bar: Bar) -> StateSearch:
        stepper = self._stepper
        self._desk.chance = stepper.chance
        for _ in range(_MOST_RESTARTS):
            self._shims.remove(_needs_shim)
            stepper.begin()
            try:
                return self._search_once(bar)
            except Restart:
                continue
            except (Exception, Refusal):
                if not stepper.missed.find_suspects():  # A missed generator is the likelier cause.
                    raise
        raise Unrepeatable

    def _search_once(self, bar: Bar) -> StateSearch:
        stepper, settings, rng = self._stepper, self._settings, Random(0)
        stepper.chance.on_tick = lambda: None
        if settings.seeds:
            require_shown_starts(stepper, briefly=True)
        # A little play teaches most of what there is to learn, while beginning again is still cheap.
        for _ in range(_TRIAL_EPISODES):
            random_play(stepper, rng, min(_TRIAL_STEPS, self._time_limit or _TRIAL_STEPS))
        if stepper.missed.find_suspects():
            raise Restart
        stepper.begin()

        search = StateSearch(stepper, self._time_limit)
        watch = SizeWatch(stepper, search, bar)
        stepper.chance.on_tick = watch.tick
        try:
            search.run()
        except TooManyStates:
            watch.refuse_states(f"more than {graphs.MAX_STATES:,} states")
        stepper.chance.on_tick = lambda: None
        if settings.state is not None and not stepper.trusts_state:
            StateCheck(stepper, search).run()
        if settings.seeds:
            require_shown_starts(stepper)
        self._memory.require_constants()
        if stepper.missed.find_suspects():
            raise Restart
        return search

    def _model(self, search: StateSearch, origin: Origin) -> Model:
        stepper, env, graph = self._stepper, self._whole, search.graph
        if self._settings.seeds and minimized(graph).hides_something():
            raise UsageError(HIDES)
        if not search.reaches_all:
            graph = graph.quotient(range(len(graph.labels)))
        states, outcomes, shown = graph.as_arrays(stepper.actions.count)
        slots = [place.slot for place in self._memory.places]
        origin = replace(
            origin,
            seeds=self._settings.seeds,
            ignored=[
                slot.label
                for slot in slots
                if slot.role is not Role.STATE and slot.was_ignored and not slot.was_compared
            ],
            changing=[slot.label for slot in slots],
            starts_anywhere=describing.is_toy_text(env) and len(set(graph.labels)) == len(graph.labels),
            board=describing.board_of(env),
        )
        limits = search.max_steps, (stepper.limits or (None, None))[1]
        return Model(
            origin,
            states,
            outcomes,
            shown,
            stepper.observations,
            env.observation_space,
            stepper.actions,
            *limits,
        )

    def _refuse(self, error: BaseException) -> NoReturn:
        in_reset = questions.step is None and self._desk.chance is not None and not self._settings.seeds
        if isinstance(error, Refusal | UsageError):
            has_way = in_reset and ("outcomes" in str(error))
            raise UsageError(
                f"in reset, {error}; or take the starts from seeds=range(100)" if has_way else str(error)
            ) from None
        causes = (
            "chance that pargym cannot reach, as in compiled code, or state that it cannot save, as in a file"
        )
        if self._stepper.seed.was_read and not self._settings.seeds:
            causes = (
                "that reset reads its seed as a number, so take the starts from seeds=range(100); or else "
                + causes
            )
        if self._settings.state is not None:
            causes = "a state= that leaves out something that matters; or else " + causes
        if isinstance(error, Unrepeatable):
            raise UsageError(
                f"the same move, with the same draws, went two ways. The likely cause is {causes}"
            ) from None
        if isinstance(error, Disagreement):
            raise UsageError(
                f"its table disagrees with ordinary play: {error}. The likely cause is {causes}"
            ) from None
        frames = traceback.extract_tb(error.__traceback__)
        where = next((each for each in reversed(frames) if not _is_in_library(each.filename)), frames[-1])
        advice = '; if the action was not legal, mark those that are in info["action_mask"]'
        if questions.step is None:
            advice = (
                "; if it needs a number as its seed, give seeds=range(100)"
                if self._stepper.seed.was_read
                else ""
            )
        raise UsageError(
            f"its {'reset' if questions.step is None else 'step'} raised {type(error).__name__} at "
            f"{where.filename}, line {where.lineno}: {error}{advice}"
        ) from error


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """A listing makes many objects that stay, and Python would search them for garbage again and again."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], _OBJECTS_BETWEEN_COLLECTIONS))
    try:
        yield
    finally:
        gc.set_threshold(*before)


def _is_in_library(file: str) -> bool:
    folders = (gym.spaces.__path__[0], np.__path__[0], __file__.removesuffix("lister.py"))
    return file.startswith(folders) or file.startswith("<frozen")


def _needs_shim(origins: Any) -> bool:
    return origins is None or any(
        not isinstance(each, Slot) or each.role is not Role.STATE for each in origins
    )


def _limited(make: Callable[[], Env], max_steps: int) -> Env:
    chain, _ = describing.without_time_limits(describing.without_watchers(make()))
    return gym.wrappers.TimeLimit(chain[0], max_steps)


def _with_step_limit(model: Model, settings: Settings) -> Model:
    if settings.max_steps is None:
        raise UsageError("state and seeds are for an env, and this table has none behind it; leave them out")
    model.require_listed(model.objective()._replace(horizon=settings.max_steps))
    return replace(model, max_steps=min(settings.max_steps, model.final_step or settings.max_steps))


def _varied_attributes(make: Callable[[], Env], env: Env, settings: Settings) -> set[str]:
    """Those that are not the same each time that the env is made."""
    varied: set[str] = set()
    for _ in range(_COMPARED_MAKINGS if settings.may_copy else 2):
        with discarding(make()) as another:
            varied.update(differences(another, env))
    return varied


def _faithful_copier(env: Env) -> Copier | None:
    """None if a copy would differ, or would still act on the original."""
    try:
        twin = (copier := Copier(env))()
    except UsageError:
        return None
    is_apart = id(env.unwrapped) not in Reach([("", twin)]).objects
    return copier if is_apart and not differences(twin, env) else None
