"""Asking a player for its actions: a class for each kind of policy. None of them steps an env."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces

from pargym.errors import UsageError, invalid, is_integer
from pargym.imports import on_path
from pargym.policies.player import EnvSolver, Player, StochasticPolicy
from pargym.policies.sb3 import introspection
from pargym.policies.sb3.preprocessing import Preprocessor
from pargym.policies.text.conversations import AskError, Conversations
from pargym.randomness import streams
from pargym.randomness.global_rng import seed_global_rng
from pargym.types import Array

_GLOBAL_SALT = 2**63 - 1  # past any step, which is what salts a policy's other draws


class PolicyError(UsageError):
    """A policy raised, or returned something that is not an action."""


class StepContext(Protocol):
    """What a decider may know of episodes side by side. `rows` index `seeds`."""

    seeds: Array
    live: Array
    step: int
    action_space: spaces.Space[Any]

    def own_observations(self, rows: Array) -> Array:
        """Those beneath all wrappers. A game's are compact."""

    def observations(self, rows: Array) -> Any:
        """A batch, as the player gets it."""

    def observation(self, row: int) -> Any: ...

    def masks(self, rows: Array) -> Array | None: ...

    def info(self, row: int) -> dict[str, Any]: ...


class Decider(ABC):
    """Decides for one player in one set of episodes, and keeps what it remembers of them."""

    plays_alone = False  # whether it must finish one episode before it begins the next

    def __init__(self, player: Player, count: int) -> None:
        self.player = player
        needed = player.normalize is not None or player.frame_stack
        self._preprocess = Preprocessor(player, count) if needed else None

    def decide(self, now: StepContext) -> Any:
        """A valid action for each live episode. Call it once at each step."""
        if now.step == 0 and draws_globally(self.player):
            _seed_global_generators(now.seeds[0])
        if self.player.home is None:
            return self._decide(now)
        with on_path(self.player.home.folder):
            return self._decide(now)

    @abstractmethod
    def _decide(self, now: StepContext) -> Any: ...

    def _observations(self, now: StepContext, rows: Array) -> Any:
        observations = now.observations(rows)
        return self._preprocess(rows, observations) if self._preprocess else observations

    def _checked(self, now: StepContext, row: int, action: Any) -> Any:
        try:
            return _as_action(action, now.action_space)
        except UsageError as error:
            raise self._failure(now, row, f"returned no action: {error}") from None

    def _failure(self, now: StepContext, row: int, what: str | Exception) -> PolicyError:
        what = what if isinstance(what, str) else f"raised {type(what).__name__}: {what}"
        return PolicyError(
            f"the policy {self.player.name!r}, at seed {now.seeds[row]}, step {now.step}, {what}"
        )


class SolverDecider(Decider):
    def _decide(self, now: StepContext) -> Any:
        solver, rows = self.player.policy, now.live
        noise = _noise(now, rows) if solver.samples else now.seeds[:0]
        if isinstance(solver, EnvSolver):
            return solver.choose(now.own_observations(rows), now.masks(rows), noise)
        return solver.choose(now.own_observations(rows), noise)


class FunctionDecider(Decider):
    plays_alone = True

    def _decide(self, now: StepContext) -> Any:
        actions = [self._ask(now, row) for row in now.live.tolist()]
        return np.array(actions, np.int64) if isinstance(now.action_space, spaces.Discrete) else actions

    def _ask(self, now: StepContext, row: int) -> Any:
        observation = (
            _row(self._observations(now, np.array([row])), 0) if self._preprocess else now.observation(row)
        )
        more = {}
        if "info" in self.player.parameters:
            more["info"] = now.info(row) | {"step": now.step, "seed": int(now.seeds[row])}
        try:
            action = self.player.policy(observation, **more)
        except Exception as error:
            raise self._failure(now, row, error) from error
        return self._checked(now, row, action)


class PredictDecider(Decider):
    """For an object with Stable-Baselines3's `predict`."""

    memory: Any = None  # a recurrent policy's state

    def _decide(self, now: StepContext) -> Any:
        # A recurrent state has a row for every episode, so the ended ones stay in its batch.
        rows = now.live if self.memory is None else np.arange(len(now.seeds))
        observations = self._observations(now, rows)
        try:
            answer = self._predict(now, rows, observations)
        except Exception as error:
            raise self._failure(now, self._culprit(now, rows, observations), error) from error
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise self._failure(now, now.live[0], "did not return a pair, (actions, state), from predict()")
        actions, self.memory = answer
        wanted = np.searchsorted(rows, now.live)
        if now.action_space.shape is None:  # a Dict or a Tuple
            return [_row(actions, k) for k in wanted]
        actions = np.array(actions, object) if isinstance(actions, list | tuple) else np.asarray(actions)
        if actions.shape != (shape := (len(rows), *now.action_space.shape)):
            raise self._failure(now, now.live[0], f"returned actions of shape {actions.shape}, not {shape}")
        return self._checked_all(now, actions[wanted])

    def _checked_all(self, now: StepContext, actions: Array) -> Any:
        space = now.action_space
        if not isinstance(space, spaces.Discrete):
            return [self._checked(now, row, action) for row, action in zip(now.live, actions, strict=True)]
        if (
            actions.dtype.kind not in "iu"
            or actions.min() < space.start
            or actions.max() >= space.start + space.n
        ):
            actions = np.array([self._checked(now, *each) for each in zip(now.live, actions, strict=True)])
        return actions.astype(np.int64)

    def _predict(self, now: StepContext, rows: Array, observations: Any) -> Any:
        masks = self._masks(now, rows)
        return self.player.policy.predict(
            observations,
            state=self.memory,
            episode_start=np.full(len(rows), now.step == 0),
            deterministic=self.player.deterministic,
            **({} if masks is None else {"action_masks": masks}),
        )

    def _masks(self, now: StepContext, rows: Array) -> Array | None:
        masks = now.masks(rows) if "action_masks" in self.player.parameters else None
        return masks if masks is None or self.player.masks else np.ones_like(masks)

    def _culprit(self, now: StepContext, rows: Array, observations: Any) -> int:
        """The first episode on which the policy also fails alone."""
        for k in range(len(rows)) if self.memory is None else ():
            try:
                self._predict(now, rows[k : k + 1], _row(observations, slice(k, k + 1)))
            except Exception:
                return rows[k]
        return now.live[0]


class LonePredictDecider(PredictDecider):
    """For one that samples in its own way. Its draws follow from the seed if they are torch's or NumPy's."""

    plays_alone = True


class SamplingDecider(PredictDecider):
    """For one that gives its chances, so that each draw can follow from the seed and the step alone."""

    def chances(self, now: StepContext, rows: Array, observations: Any) -> tuple[Array, Any]:
        policy, masks = self.player.policy, self._masks(now, rows)
        starts = np.full(len(rows), now.step == 0)
        if isinstance(policy, StochasticPolicy):
            return policy.action_probabilities(observations, self.memory, starts, masks)
        scores, memory = introspection.action_scores(policy, observations, self.memory, starts)
        return introspection.sampling_chances(policy, scores, masks), memory

    def _predict(self, now: StepContext, rows: Array, observations: Any) -> Any:
        chances, memory = self.chances(now, rows, observations)
        if not np.isfinite(chances).all():
            raise ValueError("its probabilities are not numbers")
        totals, uniform = chances.cumsum(axis=1), (_noise(now, rows) >> np.uint64(11)) / 2**53
        return (totals > uniform[:, None] * totals[:, -1:]).argmax(axis=1), memory


class TextDecider(Decider):
    """For a language model. Where its reply has no readable move, the action is UNREADABLE."""

    def __init__(self, player: Player, count: int) -> None:
        super().__init__(player, count)
        self.conversations = Conversations(player.policy, count)

    def _decide(self, now: StepContext) -> Any:
        masks: Any = now.masks(now.live)
        try:
            return self.conversations.moves(
                now.live, now.seeds, now.step, now.own_observations(now.live), masks
            )
        except AskError as error:
            cause: Any = error.__cause__
            raise self._failure(now, error.row, cause) from cause


def decider_class(player: Player) -> type[Decider]:
    if player.talks:
        return TextDecider
    if player.solver:
        return SolverDecider
    if not hasattr(player.policy, "predict"):
        return FunctionDecider
    if player.deterministic:
        return PredictDecider
    known = introspection.is_stock_model(player.policy) or (
        isinstance(player.policy, StochasticPolicy)
        and isinstance(player.policy.action_space, spaces.Discrete)
    )
    return SamplingDecider if known else LonePredictDecider


def draws_globally(player: Player) -> bool:
    """Whether it may use the global random generators. They are then seeded as its episodes begin."""
    return (player.is_users_own and not player.talks) or decider_class(player) is LonePredictDecider


def _noise(now: StepContext, rows: Array) -> Array:
    """A policy's draws follow from the seed and the step alone, and are not the env's."""
    return streams.hashed(now.seeds[rows], now.step + 1)


def _seed_global_generators(seed: int) -> None:
    """Without this, a policy that draws from them would play differently in each worker, and in `watch`."""
    seed_global_rng(streams.hashed(seed, _GLOBAL_SALT).item())


def _row(batch: Any, index: int | slice) -> Any:
    if isinstance(batch, dict):
        return {key: _row(part, index) for key, part in batch.items()}
    return tuple(_row(part, index) for part in batch) if isinstance(batch, tuple) else batch[index]


def _as_action(action: Any, space: spaces.Space[Any]) -> Any:
    if isinstance(space, spaces.Discrete):
        number = action.item() if getattr(action, "ndim", None) == 0 else action
        if not is_integer(number) or not space.start <= number < space.start + space.n:
            raise invalid("action", number, f"an integer from {space.start} to {space.start + space.n - 1}")
        return int(number)
    if space.shape is None:
        return action
    try:
        array = np.asarray(action.detach().cpu() if hasattr(action, "detach") else action)
        array = np.array(array.tolist()) if array.dtype == object else array
        if array.shape == space.shape and np.isfinite(array).all():
            return array
    except (TypeError, ValueError):
        pass
    raise invalid("action", action, f"finite numbers of shape {space.shape}")
