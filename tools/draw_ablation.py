"""Run the ablation in docs/benchmark.md as it stands, compile its paper, and keep a picture of the page."""

import re
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

from PIL import Image, ImageOps

import pargym

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARGIN = 30  # pixels


def blocks(text: str, language: str) -> str:
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


def main() -> None:
    section = (DOCS / "benchmark.md").read_text("utf-8").split("\n## An ablation")[1].split("\n## ")[0]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        exec(blocks(section, "python"), {"pargym": pargym})
        Path("paper.tex").write_text(r"\AtBeginDocument{\pagestyle{empty}}" + blocks(section, "latex"))
        for _ in range(2):  # the second pass fills in the reference
            subprocess.run(["pdflatex", "-halt-on-error", "paper"], check=True, capture_output=True)
        subprocess.run(["pdftoppm", "-png", "-r", "160", "-singlefile", "paper.pdf", "page"], check=True)
        with Image.open("page.png") as page:
            printed = page.crop(ImageOps.invert(page).getbbox())
    ImageOps.expand(printed, MARGIN, "white").save(DOCS / "images/ablation.png", optimize=True)


if __name__ == "__main__":
    main()
