import re

import pytest
from doc_examples import ROOT, read, run_python

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/bricrobo.md",
        "docs/comparing.md",
        "docs/hanoi.md",
        "docs/slide2048.md",
        "docs/using.md",
        "docs/wator.md",
    ],
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_python(read(page)).keys() > {"__name__", "__builtins__"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    rules = "\n".join(path.read_text() for path in (ROOT / "Makefile", *(ROOT / "make").glob("*.mk")))
    targets = re.findall(r"(?:`|^)make ([a-z][a-z-]*)(?:`|$| +#)", text, re.MULTILINE)
    assert [target for target in targets if f"\n{target}:" not in rules] == []
