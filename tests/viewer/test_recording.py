import base64
import tracemalloc
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image, ImageSequence

from pargym import watch
from pargym.scripts.main import main
from pargym.viewer import recording, replay
from pargym.viewer.video import write_video

ONE_MOVE = {"disks": 1}


def test_a_gif_has_every_episode(tmp_path):
    path = watch("Hanoi", env_kwargs=ONE_MOVE, episodes=2, record=str(tmp_path / "new/race.GIF"))
    assert list(path.parent.iterdir()) == [path]
    with Image.open(path) as gif:
        assert gif.n_frames == 2 * 20 * (0.5 + 0.6 + 1.5)
        assert gif.info["loop"] == 0


@pytest.mark.parametrize(("name", "tag"), [("a.gif", "<img"), ("a.MP4", "<video")])
def test_a_notebook_shows_the_recording(tmp_path, name, tag):
    path = watch("Hanoi", env_kwargs=ONE_MOVE, record=tmp_path / name)
    page = DisplayFormatter().format(path)[0]["text/html"]
    assert page.startswith(tag)
    assert base64.b64encode(path.read_bytes()).decode() in page
    assert list(DisplayFormatter().format(path.parent)[0]) == ["text/plain"]


def test_an_mp4_of_many_lanes_is_scaled_down(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["watch", "hanoi", *["random"] * 6, "--explain", "--step", "999", "--record=-a:b.mp4"]) == 0
    assert capsys.readouterr().out == "Wrote -a:b.mp4\n"
    reader = imageio_ffmpeg.read_frames(str(tmp_path / "-a:b.mp4"))
    assert max(next(reader)["size"]) <= 1920
    assert sum(1 for _ in reader) == 30


def test_a_png_is_the_frame_at_its_step(tmp_path):
    still = watch("Hanoi", env_kwargs={"disks": 2}, step=3, record=tmp_path / "a.PNG")
    film = watch("Hanoi", env_kwargs={"disks": 2}, record=tmp_path / "a.gif")
    with Image.open(still) as picture, Image.open(film) as gif:
        errors = []
        for frame in (0, gif.n_frames - 1):
            gif.seek(frame)
            errors.append(np.abs(np.asarray(picture.convert("RGB"), int) - gif.convert("RGB")).mean())
    assert errors[1] < 0.5 < 2 < errors[0]
    assert "image/png" in DisplayFormatter().format(still)[0]


def shown(path):
    """A GIF's frames, as Pillow puts them together."""
    with Image.open(path) as gif:
        return np.array([frame.convert("RGB") for frame in ImageSequence.Iterator(gif)])


def test_a_gif_is_exact_where_few_colours_change_at_once(tmp_path):
    random, frames = np.random.default_rng(0), [np.zeros((20, 30, 3), np.uint8)]
    for changes in (1, 0, 255, 3, 100, 0, 0, 2):
        frames.append(frame := frames[-1].copy())
        frame.reshape(-1, 3)[random.choice(600, changes, replace=False)] = random.integers(
            256, size=(changes, 3)
        )
    write_video((frame @ np.uint32([2**16, 2**8, 1]) for frame in frames), tmp_path / "a.gif")
    assert np.array_equal(shown(tmp_path / "a.gif"), frames)


def test_an_mp4_has_the_colours_of_the_picture(tmp_path):
    still, film = (watch("Hanoi", env_kwargs=ONE_MOVE, record=tmp_path / name) for name in ("a.png", "a.mp4"))
    _, first, *_ = imageio_ffmpeg.read_frames(str(film))
    with Image.open(still) as picture:
        errors = np.asarray(picture.convert("RGB"), int).ravel() - np.frombuffer(first, np.uint8)
    assert np.abs(errors).mean() < 3


@pytest.mark.slow
def test_memory_does_not_grow_with_the_episode(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "SMOOTH_SECONDS", 1)
    monkeypatch.setattr(replay, "_MAX_STEPS_KEPT", 50)
    peaks = []
    for steps in (1, 300, 1500):
        tracemalloc.start()
        watch("Slide2048", "expectimax", env_kwargs={"max_steps": steps}, record=tmp_path / "long.gif")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 2**20


@pytest.mark.parametrize("name", ["old.gif", "old.mp4"])
def test_a_failure_leaves_the_old_file(tmp_path, name):
    (path := tmp_path / name).write_text("precious")
    actions = iter([0, 1])
    with pytest.raises(ValueError, match="step 2"):
        watch("Hanoi", [lambda observation: next(actions)], record=path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "precious"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--record", "a.avi"], ".gif or .mp4"),
        (["--record", "a.gif", "--step", "-1"], "step must be"),
        (["--record", "a.gif", "--episodes", "0"], "episodes must be"),
        (["--record", "a.png", "--episodes", "2"], "one frame of one episode"),
        (["nobody", "--record", "a.gif"], "recursive"),
        ([], "--record"),
    ],
)
def test_mistakes_get_one_line(tmp_path, capsys, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pargym.viewer.watch.has_display", lambda: False)
    assert main(["watch", "Hanoi", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(Path().iterdir())
