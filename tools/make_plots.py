"""Draw the docs' pictures of tables, with the code that the docs show."""

import re
import runpy
from contextlib import chdir
from pathlib import Path

import pargym

ROOT = Path(__file__).parents[1].resolve()


def run_blocks(page: str, holding: str = "") -> None:
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)
    exec("".join(block for block in blocks if holding in block), {"pargym": pargym})


if __name__ == "__main__":
    with chdir(ROOT / "docs/images"):
        run_blocks("README.md", holding="tabulate")
        run_blocks("docs/own-env.md")
        run_blocks("docs/q-learning.md")
        Path("lake-1500.png").unlink()  # the lesson does not show it
        runpy.run_path(str(ROOT / "examples/pig.py"), run_name="__main__")
