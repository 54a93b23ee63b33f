"""An object with Stable-Baselines3's `predict`."""

from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from pargym.policies.player import Player, StepContext, row_of
from pargym.policies.sb3 import introspection
from pargym.policies.sb3.zip_model import ZipModel
from pargym.solvers.env_solvers import EnvSolver
from pargym.tabular.actions import Actions
from pargym.types import Array, StochasticPolicy


class ModelPlayer(Player):
    """Where it tells its probabilities, each draw follows from the seed and the step alone.

    One that samples in its own way plays alone, so that its draws follow from the seeded global generators.
    """

    @property
    def model(self) -> Any:
        """The Stable-Baselines3 object, if the policy holds one, and else the policy."""
        return (
            getattr(self.policy, "model", None) if isinstance(self.policy, StochasticPolicy) else self.policy
        )

    @property
    def is_users_own(self) -> bool:
        return not isinstance(self.policy, StochasticPolicy)

    @property
    def tells_overruled(self) -> bool:
        """The masks are part of our own agents. Asking any other object twice could change how it plays."""
        is_known = isinstance(self.policy, ZipModel) or introspection.is_from_library(self.policy)
        return is_known and self.is_masked and (self._tells_probabilities or not self.samples)

    @property
    def is_masked(self) -> bool:
        return self.masks and "action_masks" in self.parameters

    @property
    def plays_alone(self) -> bool:
        follows_a_table = isinstance(self.policy, EnvSolver)  # which has no row after an episode's end
        return follows_a_table or (self.samples and not self._tells_probabilities)

    @property
    def has_memory(self) -> bool:
        return super().has_memory or introspection.is_recurrent(self.model)

    @cached_property
    def _tells_probabilities(self) -> bool:
        space = getattr(self.policy, "action_space", None)
        own = isinstance(self.policy, StochasticPolicy) and (
            space is None or isinstance(space, spaces.Discrete)
        )
        return own or introspection.is_stock_model(self.policy)

    def act(self, now: StepContext) -> Any:
        # A recurrent state has a row for every episode, so the ended ones stay in its batch.
        rows = now.live if now.memory.get("state") is None else np.arange(len(now.seeds))
        observations, space = self.observed(now, rows), now.action_space
        try:
            self._count_overruled(now, rows, observations)
            answer = self._predict(now, rows, observations)
        except Exception as error:
            raise self.failure(now, self._culprit(now, rows, observations), error) from error
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise self.failure(now, now.live[0], "did not return a pair, (actions, state), from predict()")
        actions, now.memory["state"] = answer
        wanted = np.searchsorted(rows, now.live)
        if space.shape is None:  # a Dict or a Tuple
            return [row_of(actions, k) for k in wanted]
        actions = np.array(actions, object) if isinstance(actions, list | tuple) else np.asarray(actions)
        if actions.shape != (shape := (len(rows), *space.shape)):
            raise self.failure(now, now.live[0], f"returned actions of shape {actions.shape}, not {shape}")
        actions = actions[wanted]
        checked = (self.checked(now, *each) for each in zip(now.live.tolist(), actions, strict=True))
        if not isinstance(space, spaces.Discrete):
            return list(checked)
        fit = (
            actions.dtype.kind in "iu"
            and space.start <= actions.min() <= actions.max() < space.start + space.n
        )
        return np.array(actions if fit else list(checked), np.int64)

    def probabilities(self, now: StepContext) -> Array:
        if not (self.samples and self._tells_probabilities and isinstance(now.action_space, spaces.Discrete)):
            return super().probabilities(now)
        self._count_overruled(now, now.live, observations := self.observed(now, now.live))
        chances, now.memory["state"] = self._chances(self._masks(now, now.live), now, now.live, observations)
        return chances

    def preferences(self, observations: Any, masks: Array) -> Any:
        if hasattr(self.policy, "preferences") or not introspection.is_stock_model(model := self.model):
            return super().preferences(observations, masks)
        scores, _ = introspection.action_scores(model, self.normalized(observations))
        legal = masks | (not self.masks or "action_masks" not in self.parameters)
        if introspection.learnt_values(model):
            return "values", np.where(legal, scores, -np.inf)[0]
        return "probabilities", introspection.sampling_chances(model, scores, legal)[0]

    def _predict(self, now: StepContext, rows: Array, observations: Any) -> Any:
        if self.samples and self._tells_probabilities:
            chances, state = self._chances(self._masks(now, rows), now, rows, observations)
            if not np.isfinite(chances).all():
                raise ValueError("its probabilities are not numbers")
            return now.drawn(rows, chances) + getattr(now.action_space, "start", 0), state
        return self._under(self._masks(now, rows), now, rows, observations)

    def _under(self, masks: Array | None, now: StepContext, rows: Array, observations: Any) -> Any:
        return self.policy.predict(
            observations,
            state=now.memory.get("state"),
            episode_start=np.full(len(rows), now.step == 0),
            deterministic=self.deterministic,
            **({} if masks is None else {"action_masks": masks}),
        )

    def _chances(
        self, masks: Array | None, now: StepContext, rows: Array, observations: Any
    ) -> tuple[Array, Any]:
        given = observations, now.memory.get("state"), np.full(len(rows), now.step == 0)
        if isinstance(self.policy, StochasticPolicy):
            return self.policy.action_probabilities(*given, masks)
        scores, state = introspection.action_scores(self.policy, *given)
        return introspection.sampling_chances(self.policy, scores, masks), state

    def _count_overruled(self, now: StepContext, rows: Array, observations: Any) -> None:
        """Ask it once more, with every action allowed."""
        if now.overruled is None or (masks := self._masks(now, rows)) is None or masks.all():
            return
        if self.samples:
            lost = (self._chances(np.ones_like(masks), now, rows, observations)[0] * ~masks).sum(axis=1)
        else:
            actions, first = (
                Actions(now.action_space),
                self._under(np.ones_like(masks), now, rows, observations)[0],
            )
            legal = now.legal(rows, actions)
            assert legal is not None
            lost = ~legal[np.arange(len(rows)), actions.columns(np.asarray(first))]
        now.overruled[now.live] += lost[np.searchsorted(rows, now.live)]

    def _masks(self, now: StepContext, rows: Array) -> Array | None:
        masks = now.masks(rows) if "action_masks" in self.parameters else None
        return masks if masks is None or self.masks else np.ones_like(masks)

    def _culprit(self, now: StepContext, rows: Array, observations: Any) -> int:
        """The first episode on which the policy also fails alone."""
        for k in range(len(rows)) if now.memory.get("state") is None else ():
            try:
                self._predict(now, rows[k : k + 1], row_of(observations, slice(k, k + 1)))
            except Exception:
                return rows[k]
        return now.live[0]
