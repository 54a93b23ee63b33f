import resource
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest

from pargym import UsageError, compare
from pargym.agents import dataset_storage, datasets
from pargym.agents.datasets import write_dataset
from pargym.scripts.main import main
from pargym.solvers import make_solver

SMALL = {
    "Hanoi-v0": {"disks": 3, "start": "random"},
    "BricRobo-v0": {"blocks": 1, "split": "train", "observation": "compact"},
    "WaTor-v0": {"width": 9, "height": 9, "max_steps": 12},
    "Slide2048-v0": {"rows": 2, "cols": 2},
}

pytestmark = pytest.mark.filterwarnings("error")


def seeds_of(dataset):
    return [episode["seed"] for episode in dataset.storage.get_episode_metadata(dataset.episode_indices)]


@pytest.mark.parametrize("env_id", SMALL)
def test_replaying_the_seed_and_actions_gives_the_episode(env_id):
    write_dataset(
        env_id, "random", "a/b/c-v0", episodes=3, seed=2**64 - 2, epsilon=0.5, env_kwargs=SMALL[env_id]
    )
    dataset = minari.load_dataset("a/b/c-v0")
    env = dataset.recover_environment()
    assert dataset.observation_space == env.observation_space
    assert seeds_of(dataset) == [2**64 - 2, 2**64 - 1, 0]
    for episode, seed in zip(dataset, seeds_of(dataset), strict=True):
        first, first_info = env.reset(seed=seed)
        observations, *outcomes, infos = zip(*map(env.step, episode.actions), strict=True)
        np.testing.assert_array_equal(episode.observations, [first, *observations], strict=True)
        np.testing.assert_array_equal([episode.rewards, episode.terminations, episode.truncations], outcomes)
        assert episode.terminations[-1] or episode.truncations[-1]
        expected = {key: np.array([info[key] for info in (first_info, *infos)]) for key in first_info}
        np.testing.assert_equal(episode.infos, expected)


def test_the_env_of_a_format_1_dataset_is_recovered():
    stored = """{"id": "Hanoi-v0", "entry_point": "pargym.envs.single:GameEnv", "reward_threshold": null,
        "nondeterministic": false, "max_episode_steps": null, "order_enforce": true,
        "disable_env_checker": false, "kwargs": {"game": "Hanoi-v0", "observation": "compact",
        "max_steps": 100, "disks": 3, "pegs": 3, "start": "tower"}, "additional_wrappers": [],
        "vector_entry_point": "pargym.envs.vector:GameVectorEnv"}"""
    spec = gym.envs.registration.EnvSpec.from_json(stored)
    assert gym.make(spec).reset()[0].tolist() == [0, 0, 0]
    assert gym.make_vec(spec, num_envs=2).reset()[0].shape == (2, 3)
    written = write_dataset(gym.make(spec), "random", "new-v0", episodes=1)
    assert written.env_spec == replace(spec, max_episode_steps=100)


@pytest.mark.parametrize("game", ["Hanoi-v0", "Slide2048-v0"])
def test_another_library_can_put_the_specs_limit_around_the_env(game):
    env = write_dataset(game, "random", "a-v0", episodes=1, reference_scores=False).recover_environment()
    limited = gym.wrappers.TimeLimit(env, env.spec.max_episode_steps)  # as d3rlpy does
    assert compare(limited, ["random"], episodes=1).wrappers == []


def test_all_datasets_of_a_game_share_one_scale():
    options = {"disks": 3, "start": "random"}
    datasets = [
        write_dataset("Hanoi-v0", "optimal", f"s{seed}-v0", episodes=1, seed=seed, env_kwargs=options)
        for seed in (7, 2_000_000_000)
    ]
    assert len({minari.get_normalized_score(each, np.array([-50.0]))[0] for each in datasets}) == 1


@pytest.mark.parametrize("epsilon", [0, 1e-12])
def test_a_function_that_remembers_plays_one_episode_at_a_time(epsilon):
    def scripted(observation, info):
        if info["step"] == 0:
            plan[:] = [0, 1, 3]
        return plan.pop(0)

    plan = []
    dataset = write_dataset(
        "Hanoi-v0", scripted, "a-v0", episodes=3, epsilon=epsilon, env_kwargs={"disks": 2}
    )
    assert [episode.actions.tolist() for episode in dataset] == [[0, 1, 3]] * 3


def test_the_command_writes_compares_episodes_and_scores(capsys):
    command = "dataset hanoi random --id hanoi/random-v0 --episodes 5 --set disks=2"
    assert main(command.split()) == 0
    assert "5 episodes" in capsys.readouterr().out
    assert list(minari.list_local_datasets()) == ["hanoi/random-v0"]
    dataset = minari.load_dataset("hanoi/random-v0")
    returns = np.array([episode.rewards.sum() for episode in dataset])
    hundred = compare("Hanoi-v0", ["random"], seed=2_000_000_000, env_kwargs={"disks": 2})["random"]
    np.testing.assert_array_equal(returns, hundred.returns[:5])
    assert minari.get_normalized_score(dataset, np.array([hundred.mean, -3])).tolist() == [0, 1]


def test_there_are_no_reference_scores_where_random_is_par():
    dataset = write_dataset("Hanoi-v0", "random", "flat-v0", episodes=1, env_kwargs={"max_steps": 2})
    with pytest.raises(ValueError, match="Reference score not provided"):
        minari.get_normalized_score(dataset, np.array([-2.0]))


def test_epsilon_is_the_share_of_random_legal_actions():
    def written(name, episodes):
        return write_dataset("Hanoi-v0", "recursive", name, episodes=episodes, epsilon=0.3)

    episodes, solver = list(written("long-v0", 60)), make_solver("recursive", "Hanoi-v0")
    slips = np.concatenate([e.actions != solver.predict(e.observations[:-1])[0] for e in episodes])
    choices = np.concatenate([e.infos["action_mask"][:-1].sum(axis=1) for e in episodes])
    assert slips.mean() == pytest.approx(0.3 * np.mean(1 - 1 / choices), abs=0.03)
    assert not any(episode.infos["illegal"].any() for episode in episodes)
    np.testing.assert_array_equal(written("short-v0", 2)[1].actions, episodes[1].actions)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--id taken-v0", "already exists"),
        ("--id unversioned", "NAME-vN"),
        ("--id ../outside-v0", "NAME-vN"),
        ("--id new-v0 --epsilon 2", "epsilon must be"),
        ("--id new-v0 --episodes 0", "episodes must be"),
    ],
)
def test_a_mistake_is_one_line_and_loses_nothing(arguments, message, capsys):
    write_dataset("Hanoi-v0", "recursive", "taken-v0", episodes=1)
    assert main(f"dataset hanoi random {arguments}".split()) == 2
    assert message in capsys.readouterr().err
    assert list(Path("datasets").iterdir()) == [Path("datasets/taken-v0")]
    assert minari.load_dataset("taken-v0").total_steps == 15


def test_an_interrupted_run_leaves_nothing():
    def impatient(observation):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_dataset("Hanoi-v0", impatient, "hanoi/half-v0")
    assert not any(Path("datasets").iterdir())


@pytest.mark.slow
def test_a_killed_run_leaves_no_dataset_and_its_id_free():
    Path("fatal.py").write_text("import os\ndef act(observation): os.kill(os.getpid(), 9)")
    command = [sys.executable, "-m", "pargym", "dataset", "hanoi", "fatal:act", "--id", "half-v0"]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert minari.list_local_datasets() == {}
    assert write_dataset("Hanoi-v0", "recursive", "half-v0", episodes=1).total_episodes == 1


@pytest.mark.parametrize("dataset_id", ["data/a-v0", "mine/Data/a-v0", "taken-v0/a-v0", "aa//bb/c-v0"])
def test_an_id_that_would_hide_datasets_is_refused(dataset_id):
    write_dataset("Hanoi-v0", "recursive", "taken-v0", episodes=1, reference_scores=False)
    with pytest.raises(UsageError):
        write_dataset("Hanoi-v0", "recursive", dataset_id, episodes=1)
    assert list(minari.list_local_datasets()) == ["taken-v0"]


def test_the_datasets_folder_may_be_relative(monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", "my sets")
    dataset = write_dataset("Hanoi-v0", "recursive", "aa/b-v0", episodes=1, reference_scores=False)
    assert minari.load_dataset("aa/b-v0").total_steps == 15
    monkeypatch.chdir("my sets")
    assert dataset[0].rewards.sum() == -15


def test_a_par_that_takes_minutes_is_played_only_when_asked_for(monkeypatch):
    monkeypatch.setattr(datasets, "is_quick", lambda name, game: name == "random")
    with pytest.warns(UserWarning, match="no reference scores.*--reference-scores"):
        assert "ref_max_score" not in write_dataset("Hanoi", "random", "a-v0", episodes=1).storage.metadata
    assert main(["dataset", "hanoi", "random", "--id", "b-v0", "--episodes", "1", "--reference-scores"]) == 0
    assert minari.load_dataset("b-v0").storage.metadata["ref_max_score"] == -15


def test_interrupting_the_reference_scores_keeps_the_episodes(monkeypatch):
    def impatient(*arguments, **more):
        raise KeyboardInterrupt

    monkeypatch.setattr(type(make_solver("random", "Hanoi-v0")), "choose", impatient)
    with pytest.warns(UserWarning, match="is stored"), pytest.raises(KeyboardInterrupt):
        write_dataset("Hanoi-v0", "recursive", "kept-v0", episodes=2)
    assert minari.load_dataset("kept-v0").total_steps == 30


def test_a_full_disk_is_one_line_and_leaves_nothing():
    failed = subprocess.run(
        [sys.executable, "-m", "pargym", "dataset", "hanoi", "random", "--id", "big-v0"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert failed.returncode == 2
    assert "free some space" in failed.stderr.splitlines()[-1]
    assert "Traceback" not in failed.stderr
    assert not any(Path("datasets").iterdir())


@pytest.mark.parametrize("form", ["compact", "onehot", "grid", "pixels"])
def test_the_room_that_is_checked_covers_what_is_written(monkeypatch, form):
    checked = []
    monkeypatch.setattr(dataset_storage, "_check_room", lambda path, size: checked.append(size))
    settings = {"env_kwargs": {"observation": form}, "reference_scores": False}
    write_dataset("Hanoi-v0", "random", "a-v0", episodes=3, **settings)
    assert next(Path("datasets").rglob("*.hdf5")).stat().st_size < sum(checked)


@pytest.mark.parametrize(("seen", "stored"), [("pixels", "compact"), ("grid", "pixels")])
def test_a_policy_sees_the_form_that_its_space_names_and_the_envs_is_stored_exactly(seen, stored):
    envs = [gym.make("Hanoi-v0", observation=form, max_steps=1) for form in (seen, stored)]

    class Looker:
        observation_space = envs[0].observation_space

        def predict(self, observations, **more):
            np.testing.assert_array_equal(observations[0], envs[0].reset()[0], strict=True)
            return np.zeros(len(observations), int), None

    dataset = write_dataset(envs[1], Looker(), "a-v0", episodes=1, reference_scores=False)
    np.testing.assert_array_equal(dataset[0].observations, [envs[1].reset()[0], envs[1].step(0)[0]])
