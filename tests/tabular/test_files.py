"""A saved table gives the same figures and pictures, and a bad file names its fault."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from plain_envs import GridWorld, Tiger, bet, limited

from pargym import Table, UsageError, compare, tabulate

SAMPLE = Path(__file__).with_name("lake_format_1.npz")


class Odd(bet(None)):
    action_space = spaces.MultiDiscrete([2, 2], start=[1, 0])
    observation_space = spaces.Tuple(
        [spaces.Text(3), spaces.Box(0, 1, (1,)), spaces.Sequence(spaces.Discrete(2))]
    )

    def reset(self, *, seed=None, options=None):
        return ("=né", np.float32([0.1]), (np.int8(1),)), {}

    def step(self, action):
        return ("", np.float32([1]), ()), action.sum() + self.np_random.normal(), False, True, {}


@pytest.mark.parametrize("env", [limited(Tiger, 3), lambda: GridWorld(2), Odd])
def test_a_loaded_table_is_the_same_table(env, tmp_path):
    (table := tabulate(env)).save(tmp_path / "my table")
    loaded = Table.load(tmp_path / "my table")
    assert str(loaded.evaluate("random")) == str(table.evaluate("random"))
    assert repr(loaded.observations.tolist()) == repr(table.observations.tolist())
    assert (loaded.hidden, loaded.actions.tolist()) == (table.hidden, table.actions.tolist())
    assert loaded.make().action_space == env().action_space


def test_the_first_format_opens_with_the_same_figures_and_picture():
    loaded, table = Table.load(SAMPLE), tabulate("FrozenLake-v1")
    assert loaded.evaluate("optimal").mean == pytest.approx(0.744190, abs=1e-6)
    assert loaded.plot()._repr_png_() == table.plot()._repr_png_()


def rewritten(**changes):
    arrays = dict(np.load(SAMPLE))
    header = json.loads(arrays["header"].tobytes())
    for name, change in changes.items():
        target = arrays if name in arrays else header
        target[name] = change(target[name])
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


class Trap:
    def __reduce__(self):
        return pytest.fail, ("loading ran code from the file",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "damaged"),
        (lambda: SAMPLE.read_bytes()[:-40], "damaged"),
        (lambda: SAMPLE.read_bytes()[:200] + b"0000" + SAMPLE.read_bytes()[204:], "damaged"),
        (lambda: rewritten(format=lambda _: 2), "format 2.*upgrade"),
        (lambda: rewritten(following=lambda old: old + 1), "leads to no state"),
        (lambda: rewritten(chances=lambda old: old / 2), "do not sum to 1"),
        (lambda: rewritten(rewards=lambda old: old * np.nan), "not finite"),
        (lambda: rewritten(legal=lambda old: old[1:]), "legal has the wrong shape"),
        (lambda: rewritten(starts=lambda old: np.array([Trap()])), "damaged"),
        (lambda: rewritten(action_space=lambda old: ["Space", []]), "unknown kind"),
    ],
)
def test_a_bad_file_is_refused_by_name(content, cause, tmp_path):
    (tmp_path / "lake.npz").write_bytes(content())
    with pytest.raises(UsageError, match=rf"lake\.npz.*{cause}"):
        Table.load(tmp_path / "lake.npz")


def test_a_failed_save_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def fail(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    (table := Table.load(SAMPLE)).save(path := tmp_path / "lake.npz")
    monkeypatch.setattr(np, "savez_compressed", fail)
    with pytest.raises(KeyboardInterrupt):
        table.save(path)
    assert (len(Table.load(path)), list(tmp_path.iterdir())) == (16, [path])
    with pytest.raises(UsageError, match="lists it again"):
        tabulate("Hanoi-v0").save(path)
    with pytest.raises(UsageError, match="No such file"):
        Table.load(tmp_path / "other.npz")


def test_a_loaded_table_names_its_options_in_every_heading(tmp_path):
    tabulate("FrozenLake-v1", env_kwargs={"is_slippery": False}).save(tmp_path / "lake.npz")
    table = Table.load(tmp_path / "lake.npz")
    for result in (table.evaluate("random"), compare(table, ["random"], episodes=2)):
        assert "is_slippery=False" in str(result).splitlines()[0]
