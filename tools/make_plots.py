"""Draw the docs' pictures of tables, with the code that the docs show."""

import re
import runpy
from contextlib import chdir
from pathlib import Path

ROOT = Path(__file__).parents[1].resolve()

if __name__ == "__main__":
    lesson = (ROOT / "docs/q-learning.md").read_text(encoding="utf-8")
    with chdir(ROOT / "docs/images"):
        exec("".join(re.findall(r"^```python\n(.*?)^```", lesson, re.MULTILINE | re.DOTALL)), {})
        Path("lake-1500.png").unlink()  # the lesson does not show it
        runpy.run_path(str(ROOT / "examples/pig.py"), run_name="__main__")
