import csv
import html
import itertools
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from pargym import Report, UsageError, benchmark
from pargym.evaluation import statistics
from pargym.evaluation.benchmarking.suites import suite_names

NAMES = ["=1+1", "<script>{x}</script>", r"_$\broken{$", "task"]


@pytest.fixture(scope="module")
def report():
    methods = dict.fromkeys(NAMES, lambda task, seed: ["recursive", "random"][seed])
    return benchmark(methods | {"fails": lambda task, seed: int("<b>")}, tasks=["tower-4"], seeds=2)


def test_names_stay_text_in_every_format(report, tmp_path):
    for suffix in (".html", ".csv", ".md", ".tex", ".svg"):
        report.save(tmp_path / f"r{suffix}")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert all(f"<td>{html.escape(name)}</td>" in page for name in NAMES)
    assert not re.search("<script|<b>|https?:", page)
    assert next(csv.DictReader((tmp_path / "r.csv").open()))["method"] == "'=1+1"
    assert "<script>" not in (tmp_path / "r.md").read_text("utf-8")
    assert r"\_\$\textbackslash{}broken\{\$" in (tmp_path / "r.tex").read_text("utf-8")
    assert (tmp_path / "r.svg").read_text("utf-8").count(NAMES[2]) == 2  # on the axis and in the legend


def test_the_tables_fit_80_columns(report):
    assert max(map(len, f"{report}\n{benchmark([], suite='standard-v0')}".splitlines())) <= 80


def test_json_keeps_everything(report, tmp_path):
    report.save(tmp_path / "r.json")
    loaded = Report.load(tmp_path / "r.json")
    assert (loaded.methods, str(loaded)) == (report.methods, str(report))


def test_results_from_different_people_join(tmp_path):
    def optimal(task, seed):
        return "optimal"

    benchmark({"m": optimal}, tasks=["tower-4"], seeds=1).save(tmp_path / "a.json")
    benchmark({"m": optimal}, tasks=["blocks-2"], seeds=1).save(tmp_path / "b.json")
    benchmark({"m": lambda task, seed: "random"}, tasks=["tower-4"], seeds=1).save(tmp_path / "c.json")
    joined = Report.load(sorted(tmp_path.iterdir()))
    assert list(joined.scores) == ["m", "m (c)", "ppo", "maskable-ppo", "dqn"]
    np.testing.assert_equal([joined.scores["m"], joined.scores["m (c)"]], [[[1, 1]], [[0, np.nan]]])
    assert joined.scores["dqn"].shape == (5, 2)


def test_a_withheld_regret_has_its_reason():
    assert "regrets of ppo, dqn are withheld" in str(benchmark([], tasks=["tiles-2x3"]))
    assert "withheld" not in str(benchmark([], tasks=["tower-4", "shark-7"]))


def test_a_report_of_format_1_opens():
    assert Report.load(Path(__file__).with_name("report_format_1.json")).mean("random")[0] == 0


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda stored: stored.update(format=3), "upgrade"),
        (lambda stored: stored["tasks"][0].update(par_mean=-20), "not those of quick-v0"),
        (lambda stored: stored["methods"]["task"]["runs"][0].update(mean=None), "damaged"),
        (lambda stored: stored["methods"]["task"]["runs"][0].update(seed=1), "a run twice"),
    ],
)
def test_a_bad_file_is_refused(report, tmp_path, spoil, cause):
    report.save(path := tmp_path / "r.json")
    spoil(stored := json.loads(path.read_text()))
    path.write_text(json.dumps(stored))
    with pytest.raises(UsageError, match=cause):
        Report.load(path)


def test_at_par_is_exact_where_there_is_no_chance(report):
    spec, run = report.specs[0], report.methods["task"].runs[0]
    slow, nearly = replace(run, mean=-21), replace(run, mean=-16)
    assert (round(spec.score(slow), 2), spec.is_at_par(nearly), spec.is_at_par(run)) == (0.95, False, True)
    assert replace(spec, chance=True).is_at_par(nearly)


def test_long_names_that_differ_little_stay_whole(tmp_path):
    names = [f"ppo-with-a-long-list-of-settings-rate-0.00{k}-and-then-some-more-of-them" for k in (1, 3)]
    benchmark(dict.fromkeys(names, lambda task, seed: "optimal"), tasks=["tower-4"]).save(tmp_path / "r.svg")
    drawn = "".join(re.findall("<!-- (.*) -->", (tmp_path / "r.svg").read_text("utf-8")))
    assert [drawn.count(name) for name in names] == [2, 2]


def test_a_report_opens_with_the_profiles():
    report = benchmark([], suite="standard-v0")
    assert str(report).splitlines()[2] == "Mean score in each skill"
    assert report.profiles["ppo"]["exploration"] == pytest.approx(report.scores["ppo"][:, :4].mean())


def test_a_sweep_compares_only_its_best_method_with_the_others():
    methods = {f"m{k}": lambda task, seed, k=k: "optimal" if k == 3 else "random" for k in range(6)}
    table = str(benchmark(methods, tasks=["tower-3"], seeds=1)).split("improvement")[1].split("\n\n")[0]
    assert [line.split()[0] for line in table.splitlines()[3:]] == ["m3"] * 8


@pytest.mark.parametrize("suite", suite_names())
@pytest.mark.parametrize("runs", [3, 5])
def test_an_interval_has_width_and_holds_a_published_baselines_truth(suite, runs):
    random = np.random.default_rng(0)
    for name, scores in benchmark([], suite=suite).scores.items():
        draws = np.take_along_axis(scores[None], random.integers(5, size=(400, runs, scores.shape[1])), 1)
        truths = {
            statistics.iqm_estimate: stats.trim_mean(np.tile(scores, (4, 1)), 0.25, axis=None),
            statistics.mean_estimate: scores.mean(),
        }
        for estimate, truth in truths.items():
            low, high = np.array([estimate(draw).interval for draw in draws]).T
            assert (low < high).all()
            assert np.mean((low <= truth) & (truth <= high)) >= 0.9, name


@pytest.mark.parametrize(
    ("suite", "trials"),
    [("quick-v1", 100), *(pytest.param(s, 2000, marks=pytest.mark.slow) for s in suite_names())],
)
@pytest.mark.parametrize("runs", [3, 5])
def test_a_difference_holds_the_truth_and_is_narrower_than_two_intervals(suite, trials, runs):
    random = np.random.default_rng(0)
    for pair in itertools.combinations(benchmark([], suite=suite).scores.values(), 2):
        rows = random.integers(5, size=(2, trials, runs, pair[0].shape[1]))
        draws = list(zip(*np.take_along_axis(np.array(pair)[:, None], rows, 2), strict=True))
        low, high = np.array([statistics.difference_estimate(*draw).interval for draw in draws]).T
        truth = pair[0].mean() - pair[1].mean()
        assert np.mean((low <= truth) & (truth <= high)) >= 0.9
        for draw, width in zip(draws[:10], high - low, strict=False):
            assert 0 < width < sum(np.ptp(statistics.mean_estimate(each).interval) for each in draw)


def test_a_difference_of_runs_that_vary_is_welchs():
    a, b = np.array([[0.1], [0.5], [0.8]]), np.array([[0.9], [0.2], [0.4], [0.7]])
    welch = stats.ttest_ind(a[:, 0], b[:, 0], equal_var=False).confidence_interval()
    assert statistics.difference_estimate(a, b) == (pytest.approx(1.4 / 3 - 0.55), pytest.approx(welch))


def test_a_difference_needs_two_runs_and_all_their_scores(report):
    assert report.difference("task", "ppo").value == pytest.approx(0.5 - report.mean("ppo").value)
    assert np.isnan(report.difference("task", "fails").value)
    assert np.isnan(statistics.difference_estimate(np.ones((1, 2)), np.ones((3, 2))).interval).all()


def test_the_aggregates_by_their_definitions():
    a, b = np.random.default_rng(0).normal(0.7, 0.4, (2, 5, 7)).round(1)
    assert statistics.iqm_estimate(a)[0] == pytest.approx(stats.trim_mean(a, 0.25, axis=None))
    assert statistics.optimality_gap(a)[0] == pytest.approx(1 - np.minimum(a, 1).mean())
    assert statistics.probability_of_improvement(a, b)[0] == pytest.approx(
        stats.mannwhitneyu(a, b).statistic.mean() / 25
    )


def all_or_nothing(random, runs, tasks):
    """As exploration is: a run finds the goal or does not."""
    return (random.random((runs, tasks)) < np.linspace(0.1, 0.9, tasks)) + random.normal(
        0, 0.02, (runs, tasks)
    )


def smooth(random, runs, tasks):
    return random.normal(np.linspace(0, 1, tasks), np.geomspace(0.2, 0.01, tasks), (runs, tasks))


@pytest.mark.slow
@pytest.mark.parametrize("draw", [all_or_nothing, smooth])
@pytest.mark.parametrize("tasks", [5, 20])
@pytest.mark.parametrize("runs", [3, 5])
def test_the_intervals_cover_90_percent(runs, tasks, draw):
    random = np.random.default_rng(0)
    a, b = draw(random, 20_000, tasks), draw(random, 20_000, tasks)
    truths = {
        statistics.iqm_estimate: stats.trim_mean(a, 0.25, axis=None),
        statistics.mean_estimate: a.mean(),
        lambda x: statistics.difference_estimate(x, draw(random, runs, tasks)): 0,
        statistics.optimality_gap: 1 - np.minimum(a, 1).mean(),
        lambda x: statistics.probability_of_improvement(x + 0.03, draw(random, runs, tasks)): (
            a + 0.03 > b
        ).mean(),
    }
    covered = [
        np.mean(
            [
                low <= truth <= high
                for _, (low, high) in (estimate(draw(random, runs, tasks)) for _ in range(500))
            ]
        )
        for estimate, truth in truths.items()
    ]
    assert min(covered) >= 0.9, covered


def test_three_seeds_get_students_width():
    scores = np.array([[0.1], [0.5], [0.8]])
    low, high = stats.ttest_1samp(scores[:, 0], 0).confidence_interval()
    assert statistics.mean_estimate(scores).interval == pytest.approx((low, high))


def test_each_ladder_runs_from_near_par_to_under_half_way():
    report = benchmark([], suite="standard-v1")  # reading the published runs also checks the tasks
    assert [(name, scores.shape) for name, scores in report.scores.items()] == [
        (name, (5, 24)) for name in ("ppo", "maskable-ppo", "stacked-ppo", "pqn", "q-table")
    ]
    best = np.max([scores.mean(axis=0) for scores in report.scores.values()], axis=0)
    for skill, rungs in report.skills.items():
        assert best[rungs[0]] > 0.85, skill
        assert best[rungs[-1]] < 0.5, skill
        assert (best[rungs] < 0.02).sum() <= 1, skill
    assert list(benchmark([]).skills) == list(report.skills)


def test_select_orders_and_renames_and_json_keeps_that(tmp_path):
    whole = benchmark([], suite="standard-v1")
    part = whole.select({"q-table": "Table", "pqn": "pqn"}, ["view-2", "explore-4"])
    part.save(tmp_path / "r.json")
    for each in (part, Report.load(tmp_path / "r.json")):
        assert (list(each.scores), each.tasks, each.partial) == (
            ["Table", "pqn"],
            ["view-2", "explore-4"],
            True,
        )
        np.testing.assert_equal(each.scores["Table"], whole.scores["q-table"][:, [20, 1]])
    assert (whole.select("pqn").iqm("pqn"), len(whole.methods)) == (whole.iqm("pqn"), 5)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda report: report.select(["a2c"]), "a method must be one of"),
        (lambda report: report.select(tasks=["tower-3"]), "a task must be one of"),
        (lambda report: report.select([]), "empty"),
        (lambda report: report.select({"ppo": "x", "dqn": "x"}), "2 methods would be named 'x'"),
        (lambda report: report.select({"ppo": 3}), "text"),
        (lambda report: report.save("r.tex", part="all"), "part must be"),
        (lambda report: report.save("r.tex", part="curves"), "must end in"),
        (lambda report: report.save("r.json", part="tasks"), "must end in"),
        (lambda report: report.select("task").save("r.png", part="curves"), "task.record"),
    ],
)
def test_a_wrong_selection_or_part_is_refused(report, call, cause):
    with pytest.raises(UsageError, match=cause):
        call(report)
