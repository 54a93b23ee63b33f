"""Calling a user's function or torch module that gives action values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pargym.policies.lookups.keys import as_array
from pargym.randomness.global_rng import preserved_global_rng
from pargym.types import Array


@dataclass(frozen=True)
class OneHotInput:
    """A network that gets each `Discrete` observation as a one-hot vector."""

    network: Any
    start: int
    size: int

    def __call__(self, observations: Any) -> Array:
        return called(self.network, np.asarray(observations)[..., None] - self.start == np.arange(self.size))


def one_hot_size(function: Any) -> int | None:
    """How many inputs a torch module takes, if they are a vector.

    Its first layer does not settle that, since its `forward` may encode an integer itself. So it is tried.
    """
    if not hasattr(function, "forward") or not (size := getattr(_first_layer(function), "in_features", None)):
        return None
    try:
        with preserved_global_rng():
            values = called(function, np.eye(1, size).repeat(2, axis=0))
    except Exception:
        return None
    return size if values.ndim == 2 and len(values) == 2 else None


def called(function: Any, observations: Any) -> Array:
    if not hasattr(function, "forward"):
        return as_array(function(observations)).astype(float)
    import torch

    layers = list(function.modules())
    weights = next(function.parameters(), torch.zeros(0))
    dtype = torch.int64 if isinstance(_first_layer(function), torch.nn.Embedding) else weights.dtype

    def tensors(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: tensors(each) for key, each in part.items()}
        return torch.tensor(np.stack(part, -1) if isinstance(part, tuple) else part).to(weights.device, dtype)

    modes = [layer.training for layer in layers]
    try:  # dropout and batch statistics are for training
        with torch.no_grad():
            return as_array(function.eval()(tensors(observations))).astype(float)
    finally:
        for layer, mode in zip(layers, modes, strict=True):
            layer.training = mode


def _first_layer(module: Any) -> Any:
    return next((layer for layer in module.modules() if list(layer.parameters(recurse=False))), None)
