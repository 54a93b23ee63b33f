"""A report's tables and figures, as a paper takes them."""

import csv
import html
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt

from pargym import Report, TaskSpec, benchmark

NAMES = ["ε-greedy, lr=0.001", 'Größe 漢 "q" 3-4', r"[50%] & $\x{ #1~^", "a-very-long-name" * 4]


def with_methods(suite, names):
    """The published results, and copies of them under these names."""
    report = benchmark([], suite=suite)
    published = list(report.methods.values())
    own = {name: replace(published[k % 5], published=False) for k, name in enumerate(names)}
    return Report(report.suite, report.specs, own | report.methods)


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("suite", ["quick-v1", "standard-v1"])
def test_each_table_stays_whole_with_twelve_methods(suite, tmp_path):
    report = with_methods(suite, [f"method {k}" for k in range(12)])
    report.save(tmp_path / "r.tex")
    for text in (str(report), report._repr_html_(), (tmp_path / "r.tex").read_text("utf-8")):
        assert text.count("Mean score on each task") == 1
        assert text.count("Mean score in each skill") == (suite == "standard-v1")  # or they would be the same
        assert "generalisation" in text
    assert suite == "standard-v1" or max(map(len, str(report).splitlines())) <= 80


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("suite", ["quick-v1", "standard-v1"])
@pytest.mark.parametrize("names", [[], ["Ours", "Ours, no bonus"], [*NAMES, *map(str, range(8))]], ids=len)
def test_the_latex_compiles_in_a_plain_article_and_fits(suite, names, tmp_path):
    report = with_methods(suite, names)
    for part in (None, "profile", "tasks", "aggregates"):
        report.save(tmp_path / f"{part}.tex", part=part)
    body = r"\input{None}\clearpage\input{profile}\input{tasks}\input{aggregates}"
    (tmp_path / "paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, capture_output=True)
    assert not re.findall(b"Overfull.*|Float too large.*", (tmp_path / "paper.log").read_bytes())


def test_a_part_has_a_caption_a_label_the_spread_and_the_best_in_bold(tmp_path):
    report = benchmark([]).select(["pqn", "stacked-ppo"], ["horizon-5", "memory-4"])
    report.save(tmp_path / "t.tex", part="tasks"), report.save(tmp_path / "t.md", part="tasks")
    source, runs = (tmp_path / "t.tex").read_text("utf-8"), report.scores["pqn"]
    (first, second), spread = runs.mean(axis=0), runs.std(axis=0, ddof=1)
    assert re.search(r"\\caption\{Mean score on each task.*partial.*\}\\label\{tab:quick-v1-tasks\}", source)
    assert rf"pqn & \textbf{{{first:.2f}}}{{\scriptsize$\pm${spread[0]:.2f}}} & {second:.2f}{{" in source
    assert f"| pqn | **{first:.2f}** ± {spread[0]:.2f} | {second:.2f} ± " in (tmp_path / "t.md").read_text(
        "utf-8"
    )


def test_each_part_has_its_numbers_and_its_figure(tmp_path):
    report = benchmark([]).select({"pqn": "$x$"}, ["explore-4"])
    for part in ("profile", "tasks", "aggregates", "curves"):
        report.save(tmp_path / f"{part}.csv", part=part), report.save(tmp_path / f"{part}.svg", part=part)
        assert "<!-- $x$ -->" in (tmp_path / f"{part}.svg").read_text("utf-8")
    report.save(tmp_path / "tasks.html", part="tasks")
    assert re.findall("<img|<table", (tmp_path / "tasks.html").read_text("utf-8")) == ["<img", "<table"]
    (skill,), (task,), (overall,) = (
        rows_of(tmp_path / f"{n}.csv") for n in ("profile", "tasks", "aggregates")
    )
    assert (skill["skill"], task["task"]) == ("exploration", "explore-4")
    assert float(skill["score"]) == float(task["score"]) == np.mean(report.scores["$x$"])
    assert float(overall["iqm_low"]) == report.iqm("$x$").interval[0]
    points = [(int(row["step"]), float(row["score"])) for row in rows_of(tmp_path / "curves.csv")]
    assert points == [point for run in report.methods["$x$"].runs for point in run.curve]


def test_the_names_of_tasks_and_skills_stay_text(tmp_path):
    names = ["=1+1", "3-4", "Größe", "March 1", "method", "<i>*x*</i>"]
    options = {"steps": 1, "env_kwargs": {"is_slippery": False}, "episodes": 20}
    tasks = [TaskSpec(name, "FrozenLake-v1", **options) for name in names]
    report = benchmark(
        {"1. try": lambda task, seed: "optimal", "-1": lambda task, seed: "random"}, tasks=tasks, seeds=1
    )
    for name in ("r.csv", "r.tex", "r.md"):
        report.save(tmp_path / name)
    guarded = ["'=1+1", "'3-4", "Größe", "'March 1", *names[4:]]
    assert [(row["task"], row["skill"]) for row in rows_of(tmp_path / "r.csv")[:6]] == [
        (n, n) for n in guarded
    ]
    assert (tmp_path / "r.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert "& 3-4 &" in (tmp_path / "r.tex").read_text("utf-8")
    assert "\n-1 &" in (tmp_path / "r.tex").read_text("utf-8")
    page = MarkdownIt().enable("table").render((tmp_path / "r.md").read_text("utf-8"))
    assert not re.search("<ol|<i>|<em>", page)
    assert re.findall("<th(?: .*)?>(.*)</th>", page)[:7] == ["method", *map(html.escape, names)]
