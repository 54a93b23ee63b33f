import csv
import html
import json
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from pargym import Comparison, compare

NAMES = ["=1+1", "<b>[red]x[/red]</b>", r"$\broken{$", "3e-4", "größe,\n\x1b[2J", "long/" * 30]


@pytest.fixture(scope="module")
def result():
    policies = dict.fromkeys(NAMES, "maze") | {"group": ["maze", "random"], "r": "random", "o": "optimal"}
    return compare("BricRobo-v0", policies, episodes=12, env_kwargs={"blocks": 2})


def test_json_keeps_everything(result, tmp_path):
    result.save(tmp_path / "new" / "c.json")
    stored, loaded = (
        json.loads((tmp_path / "new" / "c.json").read_text()),
        Comparison.load(tmp_path / "new" / "c.json"),
    )
    assert (stored["format"], stored["env"], stored["env_kwargs"]["max_steps"]) == (3, "BricRobo-v0", 100)
    assert stored["seeds"] == list(range(10**9, 10**9 + 12))
    assert str(loaded) == str(result)
    for name in result:
        for field, value in vars(result[name]).items():
            np.testing.assert_equal(getattr(loaded[name], field), value)
        assert loaded[name].successes.dtype == np.bool_


def test_a_file_saved_in_format_1_opens():
    loaded = Comparison.load(Path(__file__).with_name("comparison_format_1.json"))
    assert loaded["recursive"].returns.tolist() == [-3, -3]
    assert loaded["group"].returns.shape == (2, 2)
    assert "recursive (par)" in str(loaded)


def test_a_file_saved_in_format_2_opens():
    loaded = Comparison.load(Path(__file__).with_name("comparison_format_2.json"))
    assert loaded["recursive"].returns.tolist() == [-1, -3]
    assert loaded["stuck"].failures[0] == (10**9, "illegal", 1, 0)
    assert "given positions" in str(loaded)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda stored: stored.update(par="renamed"),
        lambda stored: stored["policies"][0]["returns"].__setitem__(0, None),
        lambda stored: stored["policies"][0]["returns"].pop(),
        lambda stored: stored["policies"][0].update(score="high"),
    ],
)
def test_an_edited_file_that_could_not_print_is_refused_at_once(result, tmp_path, spoil):
    result.save(tmp_path / "c.json")
    spoil(stored := json.loads((tmp_path / "c.json").read_text()))
    (tmp_path / "c.json").write_text(json.dumps(stored))
    with pytest.raises(ValueError, match="damaged"):
        Comparison.load(tmp_path / "c.json")


def test_names_stay_text_in_markdown_and_latex(result, tmp_path):
    result.save(tmp_path / "c.md")
    result.save(tmp_path / "c.tex")
    page = MarkdownIt().enable("table").render((tmp_path / "c.md").read_text("utf-8"))
    assert all(f"<td>{html.escape(name)}</td>" in page for name in NAMES[:4])
    assert r"\$\textbackslash{}broken\{\$ & " in (tmp_path / "c.tex").read_text("utf-8")


def test_the_table_fits_and_names_stay_text(result):
    text = str(result)
    assert max(map(len, text.splitlines())) <= 80
    assert "\x1b" not in text
    assert "…" not in text
    assert all(name in text for name in NAMES[:4])
    page = result._repr_html_()
    assert "<b>" not in page
    assert "&lt;b&gt;[red]x[/red]&lt;/b&gt;" in page


def test_csv_has_a_row_for_each_episode_and_no_formula(result, tmp_path):
    result.save(tmp_path / "c.csv")
    with (tmp_path / "c.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert list(dict.fromkeys(row["policy"] for row in rows))[:6] == [
        "'=1+1",
        *NAMES[1:3],
        "'3e-4",
        *NAMES[4:],
    ]
    group = [row for row in rows if row["policy"] == "group"]
    assert [float(row["return"]) for row in group] == result["group"].returns.ravel().tolist()
    assert [float(row["regret"]) for row in group] == result["group"].regrets.ravel().tolist()


def test_the_plot_is_drawn_whatever_the_names(result, tmp_path):
    result.save(tmp_path / "c.png")
    result.save(tmp_path / "c.svg")
    assert Image.open(tmp_path / "c.png").width == 1300
    assert r"$\broken{$" in (tmp_path / "c.svg").read_text()


def test_an_interrupted_save_leaves_the_old_file(result, tmp_path, monkeypatch):
    def interrupted(descriptor):
        raise KeyboardInterrupt

    (tmp_path / "c.json").write_text("old")
    monkeypatch.setattr("os.fsync", interrupted)
    with pytest.raises(KeyboardInterrupt):
        result.save(tmp_path / "c.json")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("c.json", "old")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "damaged"),
        ("[1]", "damaged"),
        ('{"format": 1}', "damaged"),
        ('{"format": "x"}', "damaged"),
        ('{"format": 99}', "upgrade"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, cause):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(ValueError, match=cause):
        Comparison.load(tmp_path / "c.json")


def test_an_unknown_extension_is_refused(result, tmp_path):
    with pytest.raises(ValueError, match=r"must end in \.json"):
        result.save(tmp_path / "c.xlsx")


def test_the_costliest_mistakes_leave_out_those_of_random():
    result = compare("Hanoi-v0", {"first": lambda seen, info: info["action_mask"].argmax()}, episodes=5)
    mistakes = str(result).split("Costliest mistakes")[1].split("\n\n")[0]
    assert result["random"].mistakes
    assert ("first" in mistakes, "random" in mistakes) == (True, False)
