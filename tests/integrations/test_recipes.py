"""The docs' recipes, run as they are written."""

import base64
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest
import torch
from doc_examples import ROOT, commands, load_example, run_sections

from pargym.envs.wator import parallel_env
from pargym.scripts.main import main

slow = pytest.mark.slow


def test_multi_agent():
    assert run_sections("docs/multi-agent.md")["eaten"] > 0


@slow
def test_the_sharks_learn_to_take_a_fish_beside_them():
    example = load_example("train_sharks.py")
    torch.manual_seed(0)
    actor = example["train"](10)
    for action, world in enumerate([".f.\n.S.\n...", "...\n.Sf\n...", "...\n.S.\n.f.", "...\nfS.\n..."]):
        observations, _ = parallel_env(width=3, height=3, view_radius=1).reset(options={"world": world})
        assert actor(example["rows"](observations, ["shark_0"])).argmax() == action


@slow
def test_offline_data():
    for command in commands("docs/offline-data.md", "pargym"):
        assert main(command) == 0
    assert run_sections("docs/offline-data.md")["result"]["imitation"].successes.mean() > 0.8


@slow
def test_pixels():
    run_sections("docs/pixels.md")
    assert {video.parent.name for video in Path("videos").rglob("*.mp4")} == {"single", "vector", "sb3"}


@slow
def test_planning():
    names = run_sections("docs/planning.md")
    assert names["values"][0] == -15
    assert np.mean(names["was_optimal"]) > 0.5
    assert (names["near_the_goal"][:, 2:] == 2).all()


def test_the_notebook_is_stored_without_outputs():
    notebook = nbformat.read(ROOT / "docs/tour.ipynb", as_version=4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@slow
def test_the_notebook_ends_in_a_table_and_an_animation(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    notebook = nbclient.execute(nbformat.read(ROOT / "docs/tour.ipynb", as_version=4))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    table, animation = (output["data"] for output in outputs if "data" in output)
    assert "<table" in table["text/html"]
    assert base64.b64decode(animation["image/gif"]).startswith(b"GIF89a")
