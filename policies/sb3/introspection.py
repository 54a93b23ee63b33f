"""Asking a Stable-Baselines3 model with discrete actions what it thinks of each."""

from typing import Any

import numpy as np
from gymnasium import spaces
from scipy.special import softmax

from pargym.types import Array

_LIBRARIES = ("stable_baselines3.", "sb3_contrib.")


def is_stock_model(model: Any) -> bool:
    """Whether it chooses discrete actions in the libraries' own way, which `action_scores` follows."""
    return is_from_library(model) and isinstance(model.action_space, spaces.Discrete)


def is_from_library(model: Any) -> bool:
    """Whether its `predict` is the libraries' own, which changes nothing when it is deterministic."""
    policy = getattr(model, "policy", None)
    methods = (getattr(each, name, None) for each, name in ((model, "predict"), (policy, "_predict")))
    return all(str(getattr(method, "__module__", "")).startswith(_LIBRARIES) for method in methods)


def learnt_values(model: Any) -> bool:
    return hasattr(model, "exploration_rate")


def is_recurrent(model: Any) -> bool:
    return hasattr(getattr(model, "policy", None), "lstm_actor")


def action_scores(model: Any, observations: Any, state: Any = None, starts: Any = None) -> tuple[Array, Any]:
    """Each action's logit or value, for a batch, and the next recurrent state as `predict` gives it."""
    import torch

    policy = model.policy
    policy.set_training_mode(False)
    seen, _ = policy.obs_to_tensor(observations)
    with torch.no_grad():
        if hasattr(policy, "quantile_net"):
            scores = policy.quantile_net(seen).mean(dim=1)
        elif hasattr(policy, "q_net"):
            scores = policy.q_net(seen)
        elif not hasattr(policy, "get_distribution"):  # ARS
            scores = policy.action_net(policy.extract_features(seen, policy.features_extractor))
        elif is_recurrent(model):
            count = len(next(iter(seen.values())) if isinstance(seen, dict) else seen)
            layers, _, width = policy.lstm_hidden_state_shape
            given = (
                *(state or np.zeros((2, layers, count, width))),
                np.zeros(count) if starts is None else starts,
            )
            hidden, cell, begun = (
                torch.tensor(each, dtype=torch.float32, device=policy.device) for each in given
            )
            distribution, memory = policy.get_distribution(seen, (hidden, cell), begun.reshape(count))
            scores, state = distribution.distribution.logits, tuple(each.cpu().numpy() for each in memory)
        else:
            scores = policy.get_distribution(seen).distribution.logits
    return scores.cpu().numpy(), state


def sampling_chances(model: Any, scores: Array, masks: Any) -> Array:
    """The chances with which the model's `predict` takes each action when it is not deterministic."""
    legal = np.ones(scores.shape, np.bool_) if masks is None else np.reshape(masks, scores.shape) != 0
    scores = np.where(legal, scores, -np.inf)
    if hasattr(model.policy, "get_distribution"):
        return softmax(scores.astype(np.float64), axis=1)
    epsilon = getattr(model, "exploration_rate", 0.0)
    return (1 - epsilon) * certain_of_best(scores) + epsilon * legal / legal.sum(axis=1, keepdims=True)


def certain_of_best(scores: Array) -> Array:
    """Chances of 1 for the first best action in each row."""
    return np.eye(scores.shape[-1])[scores.argmax(axis=-1)]
