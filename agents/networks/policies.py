"""The presets' network in torch, as Stable-Baselines3 policies.

A saved `.zip` names these classes, so they keep their names and their module.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import gymnasium as gym
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from pargym.agents.presets.base import make_encoder
from pargym.envs.lookup import make_game
from pargym.types import Array

_MASKED = -1e8  # an illegal action's score, as in sb3-contrib


class Inputs(NamedTuple):
    """Observations as a network's encoder spells them out. The network takes these in their place."""

    features: Tensor
    order: Tensor | None  # for a turned board, the output that scores each action

    def rows(self, rows: Tensor) -> "Inputs":
        order = None if self.order is None else self.order.index_select(0, rows)
        return Inputs(self.features.index_select(0, rows), order)


class Network(BaseFeaturesExtractor):
    """The whole network: from an observation to a score for each action, and then the value.

    The scores come from here, not from the policy's own head, because an encoder that turns the
    board must have them turned back.
    """

    def __init__(
        self,
        observation_space: gym.Space[Any],
        env: str,
        env_kwargs: dict[str, Any],
        encoder: str,
        net_arch: Sequence[int],
    ) -> None:
        game = make_game(env, env_kwargs)
        super().__init__(observation_space, features_dim=game.n_actions + 1)
        self.game = game
        self.encoder = make_encoder(encoder, game)
        widths = [self.encoder.size, *net_arch, self.features_dim]
        self.layers = nn.ModuleList(linear(*pair) for pair in pairwise(widths))
        *_, head = self.layers
        with torch.no_grad():
            head.get_parameter("weight")[:-1] *= 0.01  # every action starts out about equal

    def forward(self, observations: Tensor | Inputs) -> Tensor:
        is_encoded = isinstance(observations, Inputs)
        outputs, order = observations if is_encoded else self.inputs(self.compact(observations))  # type: ignore[arg-type]
        *hidden, head = self.layers
        for layer in hidden:  # in the features' own precision
            weight, bias = (each.to(outputs.dtype) for each in layer.parameters())
            outputs = nn.functional.linear(outputs, weight, bias).relu_()
        outputs = head(outputs.to(next(head.parameters()).dtype))
        if order is None:
            return outputs
        return torch.cat([outputs.gather(1, order), outputs[:, -1:]], dim=1)

    def inputs(self, compact: Array) -> Inputs:
        device, (features, order) = next(self.parameters()).device, self.encoder(compact)
        order_there = None if order is None else torch.as_tensor(order, device=device)
        return Inputs(torch.as_tensor(features, device=device), order_there)

    def compact(self, observations: Tensor) -> Array:
        onehot = isinstance(self._observation_space, gym.spaces.Box)
        return self.game.compact((observations if onehot else observations.long()).cpu().numpy())

    def arrays(self) -> list[Array]:
        """A copy of the layers, as `NetworkAgent` holds them."""
        pairs = (layer.parameters() for layer in self.layers)
        return [torch.vstack([weight.T, bias]).detach().cpu().numpy() for weight, bias in pairs]


def linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain=nn.init.calculate_gain("relu"))
    nn.init.zeros_(layer.bias)
    return layer


class _Columns(nn.Module):
    def __init__(self, columns: slice) -> None:
        super().__init__()
        self.columns = columns

    def forward(self, outputs: Tensor) -> Tensor:
        return outputs[:, self.columns]


class _RawObservations(BasePolicy):
    """Skips Stable-Baselines3's own one-hot step. It must come after the policy among the bases."""

    def extract_features(self, obs: Any, features_extractor: BaseFeaturesExtractor) -> Tensor:
        return features_extractor(obs)


class _FewActions:
    """PPO's two calls, with no `torch.distributions`, which costs half as much as the network itself.

    It must come before the policy among the bases.
    """

    features_extractor: Any

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        values, log_chances = self._judge(obs, action_masks)
        chances = log_chances.T.contiguous().exp()
        chosen = chances.argmax(1) if deterministic else chances.multinomial(1)[:, 0]
        return chosen, values, log_chances.gather(0, chosen[None])[0]

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        values, log_chances = self._judge(obs, action_masks)
        entropy = -(log_chances.exp() * log_chances).sum(0)
        return values, log_chances.gather(0, actions.long().view(1, -1))[0], entropy

    def _judge(self, obs: Any, masks: Any) -> tuple[Tensor, Tensor]:
        """The values, and the log chances with a row for each action: torch is slow along short rows."""
        outputs = self.features_extractor(obs).T.contiguous()
        scores, values = outputs.split([len(outputs) - 1, 1])
        if masks is not None:
            legal = torch.as_tensor(masks, dtype=torch.bool, device=scores.device).reshape(-1, len(scores))
            scores = scores.where(legal.T, _MASKED)
        return values.T, scores.log_softmax(0)


def _use_outputs_as_heads(policy: Any, lr_schedule: Schedule) -> None:
    policy._build_mlp_extractor()
    policy.action_net = _Columns(slice(None, -1))
    policy.value_net = _Columns(slice(-1, None))
    policy.optimizer = policy.optimizer_class(
        policy.parameters(), lr=lr_schedule(1), **policy.optimizer_kwargs
    )


class PPOPolicy(_FewActions, ActorCriticPolicy, _RawObservations):  # type: ignore[misc]
    _build = _use_outputs_as_heads


class MaskablePPOPolicy(_FewActions, MaskableActorCriticPolicy, _RawObservations):  # type: ignore[misc]
    _build = _use_outputs_as_heads


class _MaskedQNetwork(QNetwork):
    features_extractor: Network

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        del self.q_net  # the stock head

    def forward(self, obs: Any) -> Tensor:
        network = self.features_extractor
        outputs = network(obs)
        values = outputs[:, :-1] + outputs[:, -1:]
        # DQN knows no masks. Ranking an illegal action last keeps it out of both choices and targets.
        legal = torch.as_tensor(network.game.masks(network.compact(obs)), device=values.device)
        return values.where(legal, values.detach().amin(dim=1, keepdim=True) - 1)


class MaskedDQNPolicy(DQNPolicy):
    def make_q_net(self) -> QNetwork:
        return _MaskedQNetwork(**self._update_features_extractor(self.net_args)).to(self.device)
