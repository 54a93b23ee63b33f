"""The Python examples in a Markdown file."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def python_blocks(path):
    """`path` is absolute, or relative to the repository."""
    text = (ROOT / path).read_text(encoding="utf-8")
    return re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
