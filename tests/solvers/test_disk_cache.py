import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pargym.solvers import disk_cache


class Builder:
    def __init__(self):
        self.calls = []

    def build(self):
        self.calls.append(threading.get_ident())
        time.sleep(0.05)  # long enough for a second caller to arrive
        return {"numbers": np.arange(50_000)}

    def load(self):
        assert np.array_equal(disk_cache.cached("demo", self.build)["numbers"], np.arange(50_000))
        return len(self.calls)


@pytest.fixture
def builder(tmp_path, monkeypatch):
    monkeypatch.setenv("PARGYM_CACHE_DIR", str(tmp_path))
    return Builder()


def test_two_callers_at_once_build_once(builder):
    with ThreadPoolExecutor(2) as callers:
        assert list(callers.map(Builder.load, [builder] * 2)) == [1, 1]


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:9000] + b"\xff" + b[9001:]],
    ids=["emptied", "cut", "one byte"],
)
def test_a_damaged_table_is_built_again_and_stored(builder, tmp_path, damage):
    builder.load()
    (tmp_path / "demo.npz").write_bytes(damage((tmp_path / "demo.npz").read_bytes()))
    assert (builder.load(), builder.load()) == (2, 2)


def test_a_table_from_other_sources_is_built_again(builder, monkeypatch):
    builder.load()
    monkeypatch.setattr(disk_cache, "source_stamp", lambda module: "newer")
    assert builder.load() == 2


def test_no_folder_is_needed(builder, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PARGYM_CACHE_DIR", str(tmp_path / "file" / "below"))
    assert (builder.load(), builder.load()) == (1, 2)
