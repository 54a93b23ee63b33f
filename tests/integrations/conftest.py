import re
import shlex

import pytest
from doc_examples import ROOT, python_blocks


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))


@pytest.fixture
def run_page():
    """Run a page's Python blocks in turn, and give the names that they made."""

    def run(page):
        names = {"__name__": "__main__"}
        for block in python_blocks(page):
            exec(compile(block, page, "exec"), names)
        return names

    return run


@pytest.fixture
def page_commands():
    """A page's shell commands that begin with `program`, as their other words."""

    def commands(page, program):
        blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)
        text = "".join(blocks).replace("\\\n", "")
        return [
            shlex.split(line, comments=True) for line in re.findall(rf"^{program} (.*)", text, re.MULTILINE)
        ]

    return commands
