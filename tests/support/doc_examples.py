"""Running the examples: the blocks of a Markdown page, and the files in examples/."""

import io
import re
import runpy
import shlex
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).parents[2]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def run_python(text):
    """Run the Python blocks in turn, and give the names that they made."""
    names = {"__name__": "__main__"}
    for block in blocks(text, "python"):
        exec(block, names)
    return names


def run_sections(path):
    """Run each section by itself, as a reader who copies only that one would. Gives all their names."""
    sections = re.split(r"^## ", read(path), flags=re.MULTILINE)
    return {name: value for section in sections for name, value in run_python(section).items()}


def commands(path, program):
    """A page's shell commands that begin with `program`, as their other words."""
    text = "".join(blocks(read(path), "sh")).replace("\\\n", "")
    return [shlex.split(line, comments=True) for line in re.findall(rf"^{program} (.*)", text, re.MULTILINE)]


def run_example(name, *arguments, folder):
    """Run `python examples/NAME ARGUMENTS` in `folder`, in this process. Gives what it printed."""
    path = str(ROOT / "examples" / name)
    with (
        chdir(folder),
        patch.object(sys, "argv", [path, *map(str, arguments)]),
        redirect_stdout(io.StringIO()) as printed,
    ):
        runpy.run_path(path, run_name="__main__")
    return printed.getvalue()


def load_example(name):
    """The names that an example defines, without running its `main`."""
    return runpy.run_path(str(ROOT / "examples" / name))
