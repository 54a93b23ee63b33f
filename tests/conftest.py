import os
import signal
from pathlib import Path

import gymnasium as gym
import pargym_puzzle8  # noqa: F401  (a fifth game, so that whatever takes any game is tried on an outside one)
import pytest
from hypothesis import settings

import pargym
from pargym.registry import GAMES

os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).parents[1] / "build/cache"))
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")

# A shell's background job ignores Ctrl-C, and so would the processes that tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", deadline=None, derandomize=True, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_table_cache(tmp_path_factory):
    """Tests neither trust nor touch the user's cached tables."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARGYM_CACHE_DIR", str(tmp_path_factory.mktemp("tables")))
        yield


@pytest.fixture
def register():
    """`pargym.register`, undone after the test."""
    before = dict(GAMES)
    yield pargym.register
    for env_id in GAMES.keys() - before.keys():
        del GAMES[env_id], gym.registry[env_id]
