"""PPO's rollouts, collected on arrays.

Stable-Baselines3's own loop wants a dict for each env, and has the network encode every observation again
in each epoch. This one fills the model's buffer with the same numbers, and the model's `train` does the rest.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

from pargym.agents.networks.policies import Inputs, Network
from pargym.agents.networks.precision import quickest_dtype
from pargym.agents.training.late_starts import LateStarts
from pargym.envs.base_batch import BaseBatch
from pargym.envs.batch import Batch
from pargym.envs.engine import TERMINATED, TRUNCATED
from pargym.types import Array


class _Step(NamedTuple):
    compact: Array  # after any reset, as `masks` is
    masks: Array
    rewards: Array
    ended: Array
    cut: Array  # by a time limit
    cut_compact: Array  # where those episodes stood
    late: Array  # whether a late start follows


class Collector:
    """Takes the place of a PPO model's rollout buffer, and fills it from batches of compact observations.

    The keywords are the hyperparameters of those names.
    """

    def __init__(
        self,
        model: Any,
        scaler: VecNormalize,
        batches: Sequence[BaseBatch],
        seeds: Array,
        *,
        late_starts: float = 0,
        bfloat16: bool = False,
    ) -> None:
        self._model, self._scaler = model, scaler
        self._network: Network = model.policy.features_extractor
        self._batches = batches
        self._splits = np.cumsum([batch.size for batch in self._batches])[:-1]
        starts = [batch.reset(part) for batch, part in zip(self._batches, self._parts(seeds), strict=True)]
        self.compact = np.concatenate([each.compact for each in starts])
        self._masks = np.concatenate([each.masks for each in starts])
        self._ended, self._earned = np.ones(len(seeds), np.bool_), np.zeros(len(seeds))
        random = np.random.default_rng(seeds)
        self._late = [
            LateStarts(each, late_starts, random) if late_starts and isinstance(each, Batch) else None
            for each in batches
        ]

        # In place of an observation, the buffer holds the number of its row in `_inputs`.
        self._buffer = model.rollout_buffer
        self._buffer.observation_space, self._buffer.obs_shape = spaces.Discrete(2**62), (1,)
        rows = (model.n_steps + 1) * len(seeds)
        features, order = self._network.inputs(self.compact)
        dtype = quickest_dtype(features.device) if bfloat16 else features.dtype
        self._inputs = Inputs(
            features.new_empty((rows, features.shape[1]), dtype=dtype),
            None if order is None else order.new_empty((rows, order.shape[1])),
        )
        model.rollout_buffer = self

    @property
    def values(self) -> Array:
        return self._buffer.values

    @property
    def returns(self) -> Array:
        return self._buffer.returns

    def get(self, batch_size: int) -> Iterator[Any]:
        for samples in self._buffer.get(batch_size):
            yield samples._replace(observations=self._inputs.rows(samples.observations.ravel()))

    @torch.no_grad()
    def collect(self, length: int) -> list[float]:
        """Take `length` steps in every env. Gives the returns of the whole episodes that ended."""
        model, buffer, count, finished = self._model, self._buffer, len(self.compact), []
        buffer.buffer_size = length
        buffer.reset()
        cuts, cut_compacts = [], []
        for first in range(0, length * count, count):
            inputs = self._keep(self._network.inputs(self.compact), slice(first, first + count))
            masks = {"action_masks": self._masks.astype(np.bool_)} if isinstance(model, MaskablePPO) else {}
            chosen, values, log_chances = model.policy(inputs, **masks)
            actions = chosen.cpu().numpy()
            step = self._step(actions)
            rows = np.arange(first, first + count)
            buffer.add(rows, actions, self._scaled_rewards(step), self._ended, values, log_chances, **masks)
            self.compact, self._masks, self._ended = step.compact, step.masks, step.ended
            self._earned += step.rewards
            finished += self._earned[step.ended & ~np.isnan(self._earned)].tolist()
            self._earned[step.ended], self._earned[step.late] = 0, np.nan
            cuts.append(step.cut)
            cut_compacts.append(step.cut_compact)
        # A step that meets a time limit also earns the value of what would have followed.
        if len(stood := np.concatenate(cut_compacts)):
            buffer.rewards[np.array(cuts)] += model.gamma * self._values(stood).cpu().numpy().ravel()
        buffer.compute_returns_and_advantage(self._values(self.compact), self._ended)
        model.num_timesteps += length * count
        return finished

    def _keep(self, inputs: Inputs, rows: slice) -> Inputs:
        """Store them, and give them back in the precision in which they are learnt from."""
        for kept, new in zip(self._inputs, inputs, strict=True):
            if kept is not None and new is not None:
                kept[rows] = new
        return inputs._replace(features=self._inputs.features[rows])

    def _step(self, actions: Array) -> _Step:
        steps = []
        for batch, late, part in zip(self._batches, self._late, self._parts(actions), strict=True):
            if late:
                late.note_positions()
            outputs = batch.run(part)
            terminated, truncated = outputs.flags[TERMINATED], outputs.flags[TRUNCATED]
            ended, cut = terminated | truncated, truncated & ~terminated
            stood = outputs.compact[cut]
            after = batch.restart_ended(outputs) if batch.ended else outputs
            moved = late.go_back(ended, after) if late else np.zeros_like(ended)
            steps.append(_Step(after.compact, after.masks, outputs.rewards, ended, cut, stood, moved))
        return steps[0] if len(steps) == 1 else _Step(*map(np.concatenate, zip(*steps, strict=True)))

    def _scaled_rewards(self, step: _Step) -> Array:
        """As `VecNormalize` would give them."""
        scaler, rewards = self._scaler, step.rewards.astype(np.float32)
        scaler._update_reward(rewards)
        rewards = scaler.normalize_reward(rewards)
        scaler.returns[step.ended] = 0
        return rewards

    def _values(self, compact: Array) -> torch.Tensor:
        return self._model.policy.predict_values(self._network.inputs(compact))

    def _parts(self, array: Array) -> list[Array]:
        return np.split(array, self._splits)
