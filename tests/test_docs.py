import re

import pytest
from doc_examples import ROOT, blocks, read, run_python

from pargym.scripts.main import COMMANDS

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "CHANGELOG.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


@pytest.mark.parametrize(
    "page",
    [
        pytest.param("README.md", marks=pytest.mark.slow),
        "docs/bricrobo.md",
        "docs/comparing.md",
        "docs/ground-truth.md",
        "docs/hanoi.md",
        "docs/table-as-env.md",
        "docs/text.md",
        "docs/watching.md",
        "docs/slide2048.md",
        "docs/using.md",
        "docs/wator.md",
    ],
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_python(read(page)).keys() > {"__name__", "__builtins__"}


def test_the_benchmarks_examples_run_but_for_its_slow_ablation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "tracker" in run_python(re.sub(r"(?s)## An ablation.*?\n(?=## )", "", read("docs/benchmark.md")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    rules = "\n".join(path.read_text() for path in (ROOT / "Makefile", *(ROOT / "make").glob("*.mk")))
    targets = re.findall(r"(?:`|^)make ([a-z][a-z-]*)(?:`|$| +#)", text, re.MULTILINE)
    assert [target for target in targets if f"\n{target}:" not in rules] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_linked_sections_exist(page):
    for file, anchor in re.findall(r"\]\(([\w./-]+\.md)?#([\w-]+)\)", page.read_text(encoding="utf-8")):
        text = (page.parent / (file or page.name)).read_text(encoding="utf-8")
        headings = [re.sub(r"[^\w -]", "", line) for line in re.findall(r"^#+ (.*)", text, re.MULTILINE)]
        assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    ("page", "module"),
    [("hanoi", "recursion"), ("bricrobo", "maze"), ("wator", "sea"), ("slide2048", "merging")],
)
def test_a_games_page_shows_its_algorithm_as_it_is(page, module):
    _docstring, code = read(f"solvers/plain/{module}.py").split("\n\n", 1)
    assert code.lstrip() in blocks(read(f"docs/{page}.md"), "python")


@pytest.mark.parametrize(
    "page",
    ["docs/tutorial.md", "docs/q-learning.md", pytest.param("docs/benchmark.md", marks=pytest.mark.slow)],
)
def test_a_lesson_prints_what_it_shows(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = read(page)
    run_python(text)
    printed = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    for line in "".join(blocks(text, "text")).splitlines():
        assert any(each.startswith(" ".join(line.split())) for each in printed), line


def test_every_page_is_in_the_index():
    index = read("docs/index.md")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"]({page.name})" not in index] == [
        "index.md"
    ]


def test_every_example_is_listed_and_tested():
    tests = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    names = [path.name for path in (ROOT / "examples").glob("*.py")]
    assert [name for name in names if f"(../examples/{name})" not in read("docs/examples.md")] == []
    assert [name for name in names if f'"{name}"' not in tests] == []


def test_every_command_is_in_the_reference():
    assert [name for name in COMMANDS if f"| `pargym {name}` |" not in read("docs/commands.md")] == []
