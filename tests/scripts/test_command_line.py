import json
import shlex
import signal
import subprocess
import sys

import pytest

from pargym import Comparison
from pargym.scripts.main import COMMANDS, main


def python(code, **options):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, **options
    ).stdout


def loaded_after(code):
    heavy = {"numba", "pygame", "torch", "matplotlib", "ray"}
    return heavy & set(python(f"{code}\nimport sys; print(*sys.modules)").split())


def test_importing_and_help_load_nothing_heavy():
    helps = [["--help"], *([command, "--help"] for command in COMMANDS)]
    code = f"""
import contextlib, io
from pargym.scripts.main import main
for argv in {helps}:
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
        main(argv)
"""
    assert loaded_after(code) == set()


def test_comparing_solvers_needs_no_torch_and_a_warm_cache_compiles_nothing():
    code = "from pargym.scripts.main import main; assert main(['compare', 'hanoi']) == 0"
    assert loaded_after(code) == {"numba"}
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""


def test_list_shows_options_and_par(capsys):
    assert main(["list"]) == 0
    out = capsys.readouterr().out
    assert all(
        text in out for text in ("WaTor-v0", "field=YYGG,YYGG,RRBB,RRBB", "expectimax (par)", "disks=4")
    )


@pytest.mark.parametrize(
    ("env", "pairs", "expected"),
    [
        ("HANOI", ["disks=2", "start=random"], {"disks": 2, "start": "random", "max_steps": 100}),
        (
            "wator-V0",
            ["shark_max_energy=None", "fish_density=.3"],
            {"shark_max_energy": None, "fish_density": 0.3},
        ),
        ("bricrobo", ["field=RRGG, RRGG, BBYY, BBYY", "blocks = 1"], {"field": ["RRGG"] * 2 + ["BBYY"] * 2}),
    ],
)
def test_options_are_read_by_their_types(tmp_path, env, pairs, expected):
    sets = [word for pair in pairs for word in ("--set", pair)]
    assert main(["compare", env, *sets, "random", "--episodes", "2", "--json", str(tmp_path / "c.json")]) == 0
    assert expected.items() <= json.loads((tmp_path / "c.json").read_text())["env_kwargs"].items()


def test_a_users_module_is_found_in_the_current_folder(tmp_path, monkeypatch, capsys):
    (tmp_path / "my_policies.py").write_text("def stubborn(observation):\n    return 1\n")
    (tmp_path / "recursive").mkdir()  # a solver's name wins over a path
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    argv = ["compare", "Hanoi", "recursive", "--set", "disks=1", "--against", "my_policies:stubborn"]
    assert main(argv) == 0
    assert "Differences are from my_policies:stubborn" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        ("compare Chess", "choose from Hanoi-v0"),
        ("compare Hanoi --set disks=21", "from 1 to 20, got 21"),
        ("compare Hanoi --set disks=many", "disks must be an integer"),
        ("compare Hanoi --set discs=3", "its options are"),
        ("compare Hanoi --set disks", "KEY=VALUE"),
        ("compare Hanoi maze", "random, recursive, optimal"),
        ("compare Hanoi recursive --set pegs=4", "needs 3 pegs"),
        ("compare Slide2048 expectimax,depth=9", "from 1 to 4"),
        ("compare Hanoi --episodes 0", "episodes must be"),
        ("compare Hanoi --episodes x", "a whole number or all"),
        ("compare Hanoi --seed -1", "seed must be"),
        ("compare Hanoi --jobs 0", "jobs must be"),
        ("compare Hanoi --plot out.bmp", ".png"),
        ("speed --rounds 0", "--rounds must be"),
        ("juggle", "invalid choice"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(argv, cause, capsys):
    with pytest.raises(SystemExit) as stopped:
        raise SystemExit(main(argv.split()))
    (line,) = capsys.readouterr().err.splitlines()
    assert stopped.value.code == 2
    assert cause in line


def test_ctrl_c_stops_a_comparison_and_leaves_no_file(tmp_path):
    # Short naps: a signal that arrives just before a long one is not seen until it ends.
    (tmp_path / "slow.py").write_text(
        "import time\ndef act(o):\n    print('started', flush=True)\n    while True: time.sleep(0.01)\n"
    )
    argv = [sys.executable, "-m", "pargym", "compare", "Hanoi", "slow:act", "--json", "out/c.json"]
    with subprocess.Popen(
        argv, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.readline() == "started\n"
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=120)[1]
    assert (process.returncode, errors.splitlines()[-1]) == (130, "pargym: interrupted")
    assert list((tmp_path / "out").iterdir()) == []


@pytest.mark.parametrize("out", ["pretrained", "recursive"])
def test_the_hint_after_training_plays_the_run_whatever_its_name(tmp_path, monkeypatch, capsys, out):
    pytest.importorskip("sb3_contrib")
    monkeypatch.chdir(tmp_path)
    assert main(["train", "Hanoi", "--steps", "256", "--out", out]) == 0
    hint = shlex.split(capsys.readouterr().out.partition("Next: pargym")[2])
    assert main([*hint, "--json", "c.json"]) == 0
    assert f"./{out}" in Comparison.load("c.json")
