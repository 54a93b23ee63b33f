"""A trained agent for each game at its default size: `ID.npz`, and its run's record in `ID.json`."""

import json
from pathlib import Path

from pargym.agents.networks.agent import NetworkAgent
from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.errors import UsageError

FOLDER = Path(__file__).parent


def load_pretrained(game: Game) -> NetworkAgent:
    record = FOLDER / f"{game.id}.json"
    if not record.exists():
        raise UsageError(f"{game.id} has no pretrained agent; train one with: pargym train {game.id}")
    trained_on = make_game(game.id, json.loads(record.read_text())["env_kwargs"])
    return NetworkAgent.load(record.with_suffix(".npz"), trained_on).for_game(game)
