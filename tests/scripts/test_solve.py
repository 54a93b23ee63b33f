import csv
import sys

import numpy as np
import pytest
from doc_examples import blocks, commands, read, run_python

from pargym.scripts.main import main

DRY_LAKE = ["solve", "FrozenLake-v1", "--set", "is_slippery=false"]
TO_THE_GOAL = np.array([1, 0, 0, 0, 1, 0, 0, 0, 2, 1, 0, 0, 0, 2, 2, 0])


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    np.save("=good.npy", TO_THE_GOAL)
    np.save("idle.npy", np.zeros((16, 4)))
    np.save("large.npy", np.zeros((64, 4)))


def test_the_summary_and_its_files(tmp_path, capsys):
    assert main([*DRY_LAKE, "--max-steps", "9", "--save", "lake.npz", "--plot", "lake.png"]) == 0
    first = capsys.readouterr().out
    assert "16 positions and 4 actions, within 9 steps" in " ".join(first.split())
    assert (tmp_path / "lake.png").read_bytes().startswith(b"\x89PNG")
    assert main(["solve", "lake.npz"]) == 0
    assert capsys.readouterr().out == first


def test_one_policy_gets_its_evaluation(capsys):
    assert main([*DRY_LAKE, "=good.npy", "--gamma", "0.5"]) == 0
    out = capsys.readouterr().out
    assert f"{0.5**5:.3f}" in out
    assert "It makes no mistake." in out


def test_each_policy_gets_a_row_though_some_fail(tmp_path, capsys):
    (tmp_path / "quitter.py").write_text("def act(observation):\n    raise SystemExit")
    names = ["large.npy", "=good.npy", "quitter.py:act", "idle.npy,masks=false"]
    assert main([*DRY_LAKE, *names, "--csv", "grades.csv"]) == 2
    out, err = capsys.readouterr()
    assert "2 of the 4 policies" in err
    assert "(64, 4)" in " ".join(out.split())
    with (tmp_path / "grades.csv").open() as file:
        large, good, quitter, idle = csv.DictReader(file)
    assert (good["policy"], float(good["return"]), float(good["score"])) == ("'=good.npy", 1, 1)
    assert [idle[column] for column in ("return", "gap", "position", "played")] == ["0.0", "1.0", "0", "left"]
    assert (large["return"], good["error"]) == ("", "")
    assert "SystemExit" in quitter["error"]


def test_a_state_function_is_used(tmp_path, capsys):
    (tmp_path / "lake_states.py").write_text(
        "def cell(env):\n    return env.s\ndef row(env):\n    return env.row"
    )
    assert main([*DRY_LAKE, "--state", "lake_states:cell"]) == 0
    assert main([*DRY_LAKE, "--state", "lake_states:row"]) == 2
    assert "no attribute 'row'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--save", "idle.npy"], "is not a saved table"),
        (["--csv", "idle.npy"], "must end in .csv"),
        (["idle.npy", "=good.npy", "--plot", "a.png"], "one policy"),
        (["--gamma", "2"], "--gamma"),
        (["--state", "cell"], "module:function"),
        (["large.npy"], "needs (16, 4)"),
    ],
)
def test_a_mistake_is_named_and_costs_no_file(capsys, words, message):
    assert main([*DRY_LAKE, *words]) == 2
    assert message in capsys.readouterr().err
    assert np.load("idle.npy").shape == (16, 4)


def test_the_guide_prints_what_it_shows(tmp_path, capsys):
    page = read("docs/solve.md")
    (tmp_path / "myenv.py").write_text(blocks(page, "python")[0])
    q = run_python(page)["q"]
    (tmp_path / "class").mkdir()
    for name, values in {"ana": q, "ben": np.zeros((5, 5, 4)), "cem": np.zeros((16, 4))}.items():
        np.save(f"class/{name}.npy", values)
    for words, shown in zip(commands("docs/solve.md", "pargym")[3:], blocks(page, "text"), strict=True):
        capsys.readouterr()
        main(words)
        assert capsys.readouterr().out.replace("\\", "/") == shown
