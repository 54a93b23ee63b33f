import pytest

from pargym.agents.training.curve import Curve
from pargym.solvers import catalog


@pytest.fixture
def only_hanoi_has_baselines(monkeypatch):
    """The other games' solvers would be compiled for runs that end before they are ready."""
    monkeypatch.setattr(catalog, "is_quick", lambda name, game: game.id == "Hanoi-v0")


@pytest.fixture(autouse=True)
def _draw_only_where_asked(request, monkeypatch):
    """The picture takes longer than a tiny run."""
    if "picture" not in request.fixturenames:
        monkeypatch.setattr(Curve, "plot", lambda *arguments: None)


@pytest.fixture
def picture():
    """Let runs draw curve.png."""
