"""The files in a checkpoint's folder, and the agent that they hold."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import cast

import numpy as np

from pargym.agents.agent import Agent
from pargym.agents.networks.agent import NetworkAgent
from pargym.agents.ntuple.agent import NTupleAgent
from pargym.envs.game import Game
from pargym.envs.slide2048.game import Slide2048
from pargym.errors import UsageError, check_format
from pargym.solvers.slide2048.ntuple import make_network, weight_count

WEIGHTS = "weights.npz"
LOGITS = "logits.npy"  # in their place, for a run in a table
MODEL = "model.zip"

NTUPLE_FORMAT = 1
NTUPLE_LAYOUT = "network.json"
NTUPLE_WEIGHTS = "weights.npy"


def loader_for(algo: str) -> Callable[..., Agent]:
    """A function of the game and the checkpoint. Its further parameters are `load_agent`'s settings."""
    return _load_ntuple if algo == "ntuple" else _load_network


def _load_network(game: Game, checkpoint: Path) -> NetworkAgent:
    return NetworkAgent.load(checkpoint / WEIGHTS, game, archive=(checkpoint / MODEL).read_bytes())


def _load_ntuple(game: Game, checkpoint: Path, depth: int = 0) -> NTupleAgent:
    layout = json.loads((checkpoint / NTUPLE_LAYOUT).read_bytes())
    check_format(checkpoint, layout["format"], NTUPLE_FORMAT)
    # Windows cannot delete a mapped file, so there an agent in use would pin its checkpoint.
    weights = np.load(checkpoint / NTUPLE_WEIGHTS, mmap_mode=None if sys.platform == "win32" else "r")
    if weights.shape != (weight_count(layout["tuples"], layout["tile_levels"]),):
        raise UsageError(f"{checkpoint / NTUPLE_WEIGHTS} does not fit the tuples")
    game = cast(Slide2048, game)
    return NTupleAgent(game, make_network(game, layout["tuples"], layout["tile_levels"], weights), depth)
