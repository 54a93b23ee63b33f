"""The network that learns in a table's batch, in torch. A saved `.zip` names this class."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from pargym.agents.networks.policies import Inputs, linear
from pargym.tabular.model import Model
from pargym.types import Array

# Adam moves every weight about equally far. An observation's own outputs are single weights, where a layer's
# are sums of many, so they count for more.
_OWN_SCALE = 30
_MOST_FEATURES = 2**24  # numbers, over all the observations


class TableNetwork(BaseFeaturesExtractor):
    """From an observation's number to a score for each action, and then the value.

    Each observation has outputs of its own, as in a Q-table, so that any policy can be learnt. Where it is
    made of several numbers, layers over those `features` add what similar observations have in common.
    """

    features: Tensor

    def __init__(
        self, observation_space: gym.Space[Any], features: Array, n_actions: int, net_arch: Sequence[int]
    ) -> None:
        super().__init__(observation_space, features_dim=n_actions + 1)
        self.own = nn.Parameter(torch.zeros(len(features), self.features_dim))
        self.register_buffer("features", torch.as_tensor(features), persistent=False)
        widths = [features.shape[1], *net_arch, self.features_dim] if features.size and net_arch else []
        self.layers = nn.ModuleList(linear(*pair) for pair in pairwise(widths))
        if self.layers:
            nn.init.zeros_(self.layers[-1].get_parameter("weight"))

    def forward(self, observations: Tensor | Inputs) -> Tensor:
        numbers = (observations.features if isinstance(observations, Inputs) else observations).long().ravel()
        different, places = numbers.unique(return_inverse=True)  # A small table's batch has many repeats.
        outputs = _OWN_SCALE * self.own.index_select(0, different)
        if self.layers:
            *hidden, head = self.layers
            shared = self.features.index_select(0, different)
            for layer in hidden:
                shared = layer(shared).relu_()
            outputs = outputs + head(shared)
        return outputs.index_select(0, places)

    def inputs(self, compact: Array) -> Inputs:
        return Inputs(torch.as_tensor(compact, device=self.own.device), None)

    @torch.no_grad()
    def logits(self) -> Array:
        """A row for each observation."""
        return self(torch.arange(len(self.own), device=self.own.device))[:, :-1].cpu().numpy()


def features_of(model: Model) -> Array:
    """A row for each observation, of its numbers that vary, standardised.

    There are none for a `Discrete` observation, which is only a label, nor where they would be too many.
    """
    space, count = model.observation_space, len(model.observations)
    if isinstance(space, spaces.Discrete) or count * len(_numbers(model.observations[0])) > _MOST_FEATURES:
        return np.empty((count, 0), np.float32)
    rows = [_numbers(model.observations[number]) for number in range(count)]
    if len(set(map(len, rows))) > 1:
        return np.empty((count, 0), np.float32)
    numbers = np.nan_to_num(np.array(rows, np.float64), posinf=0, neginf=0)
    numbers = numbers[:, numbers.std(axis=0) > 0]
    return ((numbers - numbers.mean(axis=0)) / numbers.std(axis=0)).astype(np.float32)


def _numbers(observation: Any) -> list[float]:
    if isinstance(observation, dict):
        observation = [observation[key] for key in sorted(observation, key=str)]
    if isinstance(observation, tuple | list):
        return [number for part in observation for number in _numbers(part)]
    array = np.asarray(observation)
    return array.ravel().tolist() if array.dtype.kind in "biuf" else []
