"""What the README's commands write must not change what the checks do."""

import re
import shutil
import subprocess
import sys

import pytest
from doc_examples import ROOT, read

OUTPUTS = sorted(
    set(re.findall(r'(?:--out |--record |out="|save\(")([\w./-]+)', read("README.md") + read("Makefile")))
)


@pytest.fixture
def clone(tmp_path):
    """The project's settings, after every command has run."""
    assert len(OUTPUTS) >= 3
    for name in (".gitignore", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    for name in OUTPUTS:
        file = tmp_path / (name if "." in name else f"{name}/run.json")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    return tmp_path


def test_git_ignores_them(clone):
    subprocess.run(["git", "init", "--quiet"], cwd=clone, check=True)
    untracked = subprocess.check_output(
        ["git", "ls-files", "--others", "--exclude-standard"], cwd=clone, text=True
    )
    assert untracked.split() == [".gitignore", "pyproject.toml"]


def test_ruff_takes_no_folder_of_theirs_for_a_package(clone):
    folders = [path.name for path in clone.iterdir() if path.is_dir()]
    (clone / "imports.py").write_text("".join(f"import {name}\n" for name in sorted([*folders, "yaml"])))
    command = [sys.executable, "-m", "ruff", "check", "--select", "I", "--no-cache", "imports.py"]
    subprocess.run(command, cwd=clone, check=True)
