import copy
import itertools
import json
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from doc_examples import load_example

import pargym
from pargym import UsageError, benchmark
from pargym.scripts.main import main

ONE = {"tasks": ["tower-4"], "seeds": 1}


def par(task, seed):
    return pargym.list_solvers(task.env, env_kwargs=task.env_kwargs)[-1]


def random(task, seed):
    return "random"


def inside(probe, task="tiles-2x3", seeds=1):
    """What `probe(task)` gives in each run."""
    found = []
    report = benchmark(lambda task, seed: found.append(probe(task)) or "random", tasks=[task], seeds=seeds)
    assert not report.failures, report.failures["<lambda>"][0].traceback
    return found


@pytest.mark.parametrize(
    "suite", ["quick-v1", *(pytest.param(f"standard-v{k}", marks=pytest.mark.slow) for k in (0, 1))]
)
def test_par_scores_1_and_random_0(suite):
    report = benchmark([par, random], suite=suite, seeds=1)
    assert report.scores["par"].tolist() == [[1] * len(report.tasks)]
    assert report.scores["random"].tolist() == [[0] * len(report.tasks)]
    assert (report.share_at_par("par"), report.share_at_par("random"), report.partial) == (1, 0, False)


def test_twice_the_fewest_moves_score_a_half():
    def dawdler(task, seed):
        optimal, turns = (
            pargym.make_solver("optimal", task.env, env_kwargs=task.env_kwargs),
            itertools.count(),
        )
        return lambda seen, info: (
            optimal.predict(seen)[0] if next(turns) % 2 else info["action_mask"].argmin()
        )

    report = benchmark(dawdler, tasks=["explore-4", "horizon-3"], seeds=1)
    assert [run.efficiency for run in report.methods["dawdler"].runs] == [0.5, 0.5]
    assert report.scores["dawdler"] == pytest.approx(0.5, abs=0.05)


def test_a_score_is_that_of_compare_on_the_test_split():
    def maze(task, seed):
        assert task.env_kwargs["split"] == "train"
        return "maze"

    report = benchmark(maze, tasks=["blocks-2"], seeds=1)
    options = {"blocks": 2, "split": "test"}
    expected = pargym.compare("BricRobo-v0", episodes="all", env_kwargs=options)["maze"]
    assert report.scores["maze"][0, 0] == pytest.approx(expected.score)
    assert report.regrets["maze"][0, 0] == pytest.approx(expected.regrets.mean())
    assert "partial" in str(report)


def test_the_steps_of_all_envs_count_together_without_next_step_resets():
    def probe(task):
        single, batch, venv = task.make(), task.make_vec(4), task.make_vec_env(3)
        single.reset(), batch.reset(), venv.reset()
        single.step(0), copy.deepcopy(single).step(0), venv.step(np.zeros(3, int))
        for _ in range(129):  # the last only resets
            batch.step(np.zeros(4, int))
        return task.record("random").step

    assert inside(probe, "tower-4") == [2 + 3 + 4 * 128]


@pytest.mark.parametrize(("steps", "scored"), [(105, True), (106, False)])
def test_a_run_may_pass_its_budget_by_5_percent(steps, scored):
    def learn(task, seed):
        envs = task.make_vec(task.steps // 100)
        envs.reset()
        for _ in range(steps):
            try:
                envs.step(np.zeros(len(envs), int))
            except UsageError:  # swallowing the error does not help
                break
        return "optimal"

    assert np.isnan(benchmark(learn, **ONE).scores["learn"][0, 0]) != scored


def test_the_callback_ends_a_long_rollout_and_the_error_without_it_says_so():
    from stable_baselines3 import PPO

    def learn(task, seed, n_steps, callback=True):
        model = PPO("MlpPolicy", task.make_vec_env(4), n_steps=n_steps, n_epochs=1, seed=seed)
        return model.learn(task.steps, callback=task.callback(1000) if callback else None)

    methods = {f"{n_steps}": partial(learn, n_steps=n_steps) for n_steps in (32, 128)}
    small = pargym.TaskSpec("small", "Hanoi-v0", steps=200, env_kwargs={"disks": 2}, episodes=20)
    report = benchmark(methods | {"bare": partial(learn, n_steps=32, callback=False)}, tasks=[small], seeds=1)
    updated, untrained, bare = (method.runs[0] for method in report.methods.values())
    assert (updated.steps, updated.error, updated.note, untrained.steps) == (208, None, None, 208)
    assert "lower n_steps" in " ".join(str(report).split())
    assert "212 in task.make_vec_env(4)" in bare.error
    assert "callback=task.callback()" in bare.error


def test_a_policy_that_gains_by_stopping_early_has_failed():
    plan = pargym.TextPolicy(lambda messages: "Plan: AB", plan=True)
    report = benchmark({"m": lambda task, seed: task.record(plan).score or plan}, **ONE)
    assert "a plan that runs out" in report.failures["m"][0].error


def test_each_finished_run_gets_a_line_where_no_bar_can_be_shown(capsys):
    assert main(["benchmark", "q-table", "--tasks", "tower-3", "--seed", "7"]) == 0
    assert "[1/1] q-table on tower-3, seed 7: score 1.00" in capsys.readouterr().err


def test_runs_share_no_streams_and_meet_no_evaluation_seed():
    def probe(task):
        venv = task.make_vec_env(50, observation="compact")
        venv.seed(10**9)
        single = task.make(observation="compact")
        singly = [single.reset(seed=10**9 + k)[0] for k in range(50)]
        starts = task.make_vec(50, observation="compact").reset(seed=10**9)[0]
        assert np.array_equal(starts, singly)
        assert np.array_equal(starts, venv.reset())
        return starts

    options = {"disks": 6, "pegs": 4, "start": "random", "observation": "compact"}
    scored_on = gym.make_vec("Hanoi-v0", 50, **options).reset(seed=10**9)[0]
    starts = np.concatenate([*inside(probe, "scattered-6", seeds=2), scored_on])
    assert len(np.unique(starts, axis=0)) > 140  # of 150, among 4,095


def test_a_method_that_seeds_nothing_repeats_and_differs_between_runs():
    def probe(task):
        return np.random.random()  # noqa: NPY002

    first, second = inside(probe, "tower-4", seeds=2)
    assert first != second
    assert inside(probe, "tower-4") == [first]


@pytest.mark.parametrize(
    "cheat",
    [
        lambda task: task.make(disks=1),
        lambda task: task.make_vec(2, max_episode_steps=5),
        lambda task: task.make().reset(options={"pegs": [0, 2, 2, 2]}),
        lambda task: task.make().set_starts([{"pegs": [0, 2, 2, 2]}]),
        lambda task: task.make_vec_env(2).set_starts([{"pegs": [0, 2, 2, 2]}]),
        lambda task: (envs := task.make_vec(1)).set_states(envs.states_of([[0, 2, 2, 2]])),
    ],
)
def test_a_task_cannot_be_made_easier(cheat):
    def probe(task):
        with pytest.raises(UsageError, match="task") as refusal:
            cheat(task)
        return refusal

    assert inside(probe, "tower-4")


def test_a_failure_spoils_its_own_aggregates_and_no_other_run():
    def flaky(task, seed):
        return "optimal" if seed else 1 / 0

    report = benchmark([flaky, par], tasks=["tower-4"], seeds=2)
    np.testing.assert_equal(report.scores["flaky"], [[np.nan], [1]])
    assert np.isnan([report.iqm("flaky")[0], report.probability_of_improvement("par", "flaky")[0]]).all()
    assert report.iqm("par") == (1, pytest.approx((0.05**0.5, 1)))  # two runs miss 78% once in 20
    assert "1 / 0" in report.failures["flaky"][0].traceback
    assert "tower-4, seed 0: ZeroDivisionError" in " ".join(str(report).split())


def test_resuming_does_only_what_is_missing_or_failed(tmp_path):
    calls, troubles = [], [KeyboardInterrupt, ValueError]

    def learn(task, seed):
        calls.append(seed)
        if seed in (1, 2) and troubles:
            raise troubles.pop()
        return "optimal"

    with pytest.raises(KeyboardInterrupt):
        benchmark(learn, tasks=["tower-4"], seeds=4, out=tmp_path)
    report = benchmark(learn, tasks=["tower-4"], seeds=4, out=tmp_path, resume=True)
    assert report.scores["learn"].tolist() == [[1]] * 4
    assert "1 of the runs were resumed" in str(report)
    assert calls == [0, 1, 2, 1, 2, 3]


def defined(source):
    """A function as a notebook makes it, with no file behind it."""
    exec(source, names := {"__name__": "__main__"})
    return {"mine": names["learn"]}


def test_earlier_runs_are_neither_used_nor_replaced_unasked(tmp_path):
    benchmark({"m": par}, tasks=["tower-4"], seeds=2, out=tmp_path)
    with pytest.raises(UsageError, match=r"resume=True.*fresh=True"):
        benchmark({"m": random}, out=tmp_path, **ONE)
    assert benchmark({"m": random}, out=tmp_path, fresh=True, **ONE).scores["m"] == 0
    resumed = benchmark({"m": par}, tasks=["tower-4"], seeds=2, out=tmp_path, resume=True)
    assert resumed.scores["m"].tolist() == [[0], [1]]


def test_resuming_takes_the_folders_suite(tmp_path):
    benchmark(par, tasks=["tower-3"], seeds=1, out=tmp_path)
    assert len(benchmark([], out=tmp_path, resume=True).tasks) == 20


SHARER = """
import os, sys, pargym
def learn(task, seed):
    if seed == 3: os.kill(os.getpid(), 9)
    return "optimal"
pargym.benchmark(learn, tasks=["tower-3", "tower-4"], seeds=eval(sys.argv[1]), out="out")
"""


def test_processes_share_a_folder_and_it_names_what_a_killed_one_left(tmp_path):
    jobs = [subprocess.Popen([sys.executable, "-c", SHARER, s], cwd=tmp_path) for s in ("[0, 2]", "[1, 3]")]
    assert [job.wait() for job in jobs] == [0, -9]
    report = pargym.Report.load(tmp_path / "out")
    assert (report.methods["learn"].seeds, report.scores["learn"].tolist()) == ([0, 1, 2], [[1, 1]] * 3)
    assert report.missing == [("learn", 3, "tower-3"), ("learn", 3, "tower-4")]
    assert "learn on tower-4, seed 3" in " ".join(str(report).split())
    benchmark({"learn": par}, tasks=report.tasks, seeds=[3], out=tmp_path / "out")
    assert pargym.Report.load(tmp_path / "out").missing == []


def test_a_folder_holds_one_suite(tmp_path):
    benchmark(par, out=tmp_path, **ONE)
    with pytest.raises(UsageError, match="holds results of quick-v0"):
        benchmark(par, suite="standard-v0", out=tmp_path, **ONE)


LEARNER = """
def learn(task, seed):
    boards = task.make_vec(4, observation="compact").reset(seed=0)[0]
    order = boards.sum(axis=0)[:4].argsort().tolist()
    return lambda observation, info: order[(info["step"] + boards[0].argmax()) % 4]
"""


def test_jobs_give_the_numbers_of_one_process_for_a_notebooks_method():
    one, two = (
        benchmark(defined(LEARNER), suite="standard-v0", tasks=["tiles-2x2"], seeds=2, jobs=jobs).scores[
            "mine"
        ]
        for jobs in (1, 2)
    )
    assert one.tolist() == two.tolist()
    assert one[0] != one[1]


def test_the_command_takes_a_module_in_the_working_folder_and_survives_kill_9(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import os\n"
        "def learn(task, seed):\n"
        "    with open('calls', 'a') as calls: calls.write(str(seed))\n"
        "    if os.path.getsize('calls') == 2: os.kill(os.getpid(), 9)\n"
        "    return 'optimal'\n"
    )
    words = [sys.executable, "-m", "pargym", "benchmark", "mine:learn", "--tasks", "tower-4", "--out", "out"]
    statuses = [
        subprocess.run([*words, "--resume", "--save", "r.json"], cwd=tmp_path).returncode for _ in range(2)
    ]
    assert (statuses, (tmp_path / "calls").read_text()) == ([-9, 0], "0112")
    assert pargym.Report.load(tmp_path / "r.json").iqm("mine:learn")[0] == 1


def test_the_baselines_print_without_torch():
    code = (
        "import sys; sys.modules['torch'] = None; from pargym.scripts.main import main; main(['benchmark'])"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert re.search(r"maskable-ppo +5 ", printed)


def test_a_kept_model_can_be_watched_as_the_page_says(tmp_path, monkeypatch):
    from stable_baselines3 import PPO

    def learn(task, seed):
        model = PPO("MlpPolicy", task.make_vec_env(4), n_steps=16, seed=seed)
        return model.learn(128, callback=task.callback(64))

    monkeypatch.chdir(tmp_path)
    report, scenes = benchmark(learn, tasks=["blocks-2"], seeds=1, out="out"), []
    (run,) = report.methods["learn"].runs
    assert [step for step, _ in run.curve] == [0, 64, 128]
    monkeypatch.setattr(
        "pargym.viewer.recording.photograph", lambda race, *_: scenes.append(race.scene(999, False))
    )
    report.save("report.html")
    command = re.search("<pre>pargym (watch .*?)</pre>", Path("report.html").read_text(encoding="utf-8"))[1]
    assert main([*command.split(), "--record", "a.png"]) == 0
    result = pargym.compare(
        "BricRobo-v0", [run.policy, "optimal"], episodes="all", env_kwargs=scenes[0].game.options()
    )
    assert (result[run.policy].mean, result[run.policy].returns.min()) == (
        pytest.approx(run.mean),
        scenes[0].shots[0].turn.earned,
    )


def test_the_cleanrl_example_learns():
    report = benchmark(
        load_example("cleanrl_ppo.py")["learn"], suite="standard-v0", tasks=["tower-3"], seeds=1
    )
    assert report.scores["learn"] > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ppo", "maskable-ppo", "stacked-ppo", "pqn", "q-table", "dqn"])
def test_a_baseline_runs_again_beside_its_published_result(name):
    report = benchmark(name, tasks=["scattered-4" if name == "dqn" else "horizon-3"], seeds=1)
    published = report.scores[f"{name} (published)"]
    assert published.min() - 0.2 < report.scores[name] < published.max() + 0.2


@pytest.mark.parametrize(("task", "discount"), [("tower-3", 0.9), ("explore-3", 0.97)])
def test_ppo_runs_again_with_the_discount_that_its_suite_was_published_with(monkeypatch, task, discount):
    sb3, used = pytest.importorskip("pargym.evaluation.benchmarking.baselines.sb3"), []
    monkeypatch.setattr(sb3, "_learn", lambda *given, **more: used.append(given[-1]) or "random")
    benchmark("ppo", tasks=[task], seeds=1)
    assert used == [discount]


@pytest.mark.parametrize(
    ("methods", "settings", "cause"),
    [
        (par, {"suite": "big"}, "quick-v0"),
        (par, {"tasks": ["tower-3"], "suite": "quick-v0"}, "a task of quick-v0"),
        (par, {"tasks": ["CartPole-v1"]}, "TaskSpec, module:name of one, or one of explore-3,"),
        (par, {"tasks": ["math:pi"]}, "math:pi must be a TaskSpec"),
        (par, {"tasks": ["tower-3", "explore-3"]}, "different versions"),
        (par, {"seeds": [1, 1]}, "different seeds"),
        (par, {"seeds": [2**32]}, "a seed"),
        (par, {"resume": True}, "needs out"),
        (par, {"seeds": 0}, "seeds"),
        ("a2c", {}, "maskable-ppo"),
        (lambda task: None, {}, "two arguments"),
    ],
)
def test_refusals(methods, settings, cause):
    with pytest.raises(UsageError, match=cause):
        benchmark(methods, **settings)


def test_the_suites_stay_as_they_were_published():
    stored = json.loads(Path(__file__).with_name("report_format_1.json").read_text())["tasks"]
    specs = benchmark([], suite="standard-v0").specs
    assert [vars(spec) for spec in specs] == [task | {"by_efficiency": False} for task in stored]
    assert benchmark([], suite="quick-v0").tasks == [
        "tower-4",
        "scattered-6",
        "blocks-2",
        "tiles-2x3",
        "shark-7",
    ]


def test_a_folder_of_format_1_is_taken_up(tmp_path):
    shutil.copytree(Path(__file__).with_name("folder_format_1"), tmp_path / "out")
    assert pargym.Report.load(tmp_path / "out").scores["par"] == 1
    assert benchmark({"par": random}, out=tmp_path / "out", resume=True, **ONE).scores["par"] == 1


def test_a_renamed_or_copied_run_never_passes_for_a_new_one(tmp_path):
    benchmark({"m": random}, out=tmp_path, **ONE)
    (tmp_path / "m").rename(tmp_path / "m-old")
    assert pargym.Report.load(tmp_path).scores["m"] == 0
    for settings in ({"fresh": True}, {"resume": True}, {"seeds": [1]}):
        with pytest.raises(UsageError, match=r"m-old.*would pass for"):
            benchmark({"m": par}, out=tmp_path, **ONE | settings)
    shutil.copytree(tmp_path / "m-old", tmp_path / "m")
    with pytest.raises(UsageError, match=r"m.tower-4.seed-0.json and .*m-old.tower-4.seed-0.json both hold"):
        pargym.Report.load(tmp_path)
