"""The presets' network as plain arrays, which play without torch."""

import io
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from pargym.agents.agent import Agent, Kind
from pargym.agents.presets.base import make_encoder
from pargym.compiling.decorators import kernel
from pargym.envs.game import Game
from pargym.errors import UsageError, check_format
from pargym.policies.sb3.zip_model import read_model
from pargym.types import Array

FORMAT = 1


class NetworkAgent(Agent):
    """An encoder, then `layers` with a ReLU between them.

    A layer has a row of weights for each input, and last a row of biases. The last layer's outputs are
    the actions' logits or advantages, and then the position's value.
    """

    def __init__(
        self, game: Game, kind: Kind, encoder: str, layers: Sequence[Array], archive: bytes | None = None
    ) -> None:
        super().__init__(game)
        self.kind = kind
        self.layers = [np.ascontiguousarray(layer, np.float32) for layer in layers]
        self._encoder_name = encoder
        self._encoder = make_encoder(encoder, game)
        self._archive = archive
        inputs = [self._encoder.size, *(layer.shape[1] for layer in self.layers)]
        if [len(layer) - 1 for layer in self.layers] != inputs[:-1] or inputs[-1] != game.n_actions + 1:
            raise UsageError(f"the weights do not fit {game.id} with these options")

    @cached_property
    def model(self) -> Any:
        """The Stable-Baselines3 object with the same weights. Its first use unpickles, and loads torch."""
        return None if self._archive is None else read_model(self._archive)

    def scores(self, compact: Array) -> Array:
        outputs, order = self._encoder(compact)
        for depth, layer in enumerate(self.layers):
            outputs = _apply(layer, np.maximum(outputs, 0) if depth else outputs)
        scores, value = outputs[:, :-1], outputs[:, -1:]
        if order is not None:
            scores = np.take_along_axis(scores, order, axis=1)
        return scores + value if self.kind == "values" else scores

    def save(self, path: Path) -> None:
        layers: dict[str, Any] = {f"layer{depth}": layer for depth, layer in enumerate(self.layers)}
        archive = io.BytesIO()  # on a full disk, older NumPy leaves a zip file open that fails again at exit
        np.savez(archive, format=FORMAT, kind=self.kind, encoder=self._encoder_name, **layers)
        path.write_bytes(archive.getvalue())

    @classmethod
    def load(cls, path: Path, game: Game, archive: bytes | None = None) -> Self:
        with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as stored:
            check_format(path, stored["format"].item(), FORMAT)
            depth = sum(name.startswith("layer") for name in stored)
            layers = [stored[f"layer{i}"] for i in range(depth)]
            return cls(game, stored["kind"].item(), stored["encoder"].item(), layers, archive)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "model"}


@kernel
def _apply(layer: Array, inputs: Array) -> Array:
    # Not a matrix product, whose rounding depends on the batch's size: an episode must replay alone
    # exactly as it went in a batch. Most inputs are 0, so this is no slower.
    outputs = np.empty((len(inputs), layer.shape[1]), np.float32)
    for n in range(len(inputs)):
        total = outputs[n]
        for j in range(len(total)):
            total[j] = layer[-1, j]
        for i in range(inputs.shape[1]):
            given, weights = inputs[n, i], layer[i]
            if given != 0:
                for j in range(len(total)):
                    total[j] += given * weights[j]
    return outputs
