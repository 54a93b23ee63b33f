import errno

import pytest

from pargym.files import atomic, locked


def write_until(error, path):
    with atomic(path) as partial:
        partial.write_text("half")
        raise error(partial)


@pytest.mark.parametrize(
    "error",
    [
        lambda partial: OSError(errno.ENOSPC, "no room"),
        lambda partial: PermissionError(errno.EACCES, "no room", str(partial)),
        lambda partial: OSError("no room"),  # as NumPy raises it
    ],
)
def test_a_failed_save_names_its_file_and_keeps_the_old_one(tmp_path, error):
    (path := tmp_path / "scores.json").write_text("old")
    with pytest.raises(type(error(path)), match=r"no room.*scores\.json") as caught:
        write_until(error, path)
    assert caught.value.filename == str(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_another_files_fault_is_not_blamed_on_the_save(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"weights\.npz"), atomic(tmp_path / "scores.json"):
        (tmp_path / "weights.npz").read_bytes()


def test_without_locks_a_dead_job_of_another_host_keeps_nobody_out(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", refuse)
    (tmp_path / ".lock").write_text("4321\nanother-host\n")
    with pytest.warns(UserWarning, match="cannot lock"), locked(tmp_path):
        pass
