import gymnasium as gym
import numpy as np
import pytest
from playing import make

from pargym import compare, load_agent
from pargym.agents.policy_lookup import resolve
from pargym.envs.lookup import make_game
from pargym.solvers import make_solver

SEED = 1_000_000_000
SMALL = {"rows": 2, "cols": 2}


def steady(observation):
    return 0


class Alternating:
    """Recurrent: it counts each episode's steps in its state."""

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert deterministic
        assert episode_start.tolist() == [state is None] * len(observation)
        state = np.zeros(len(observation), int) if state is None else state + 1
        return state % 4, state


class FirstLegal:
    def __init__(self, game=None, space=None):
        self.game, self.seen = game, set()
        if space is not None:
            self.observation_space = space

    def predict(self, observation, state=None, episode_start=None, deterministic=False, action_masks=None):
        self.seen.add(observation.shape[1])
        return action_masks.argmax(axis=1), None


def test_episode_i_is_played_on_seed_plus_i_to_its_end():
    result = compare(
        "Slide2048-v0", {"mine": Alternating(), "r": "random"}, episodes=140, seed=5, env_kwargs=SMALL
    )
    env = make("Slide2048-v0", **SMALL)
    for i in range(140):
        env.reset(seed=5 + i)
        steps = []
        while not steps or not steps[-1][2]:
            steps.append(env.step(len(steps) % 4))
        expected = sum(s[1] for s in steps), len(steps), sum(s[4]["illegal"] for s in steps)
        assert (
            result["mine"].returns[i],
            result["mine"].lengths[i],
            result["mine"].illegal_moves[i],
        ) == expected


def test_a_sampling_solvers_episode_depends_only_on_its_seed():
    many = compare("WaTor-v0", ["instinct"], episodes=6)["instinct"].returns
    assert compare("WaTor-v0", ["instinct"], episodes=1, seed=SEED + 4)["instinct"].returns.tolist() == [
        many[4]
    ]


def test_worker_processes_give_the_same_numbers(tmp_path):
    for jobs in (1, 2):
        result = compare("Hanoi-v0", ["random", "optimal", lambda o: 1], episodes=150, jobs=jobs)
        result.save(tmp_path / f"{jobs}.json")
    assert (tmp_path / "1.json").read_text() == (tmp_path / "2.json").read_text()


def test_solvers_are_added_only_where_none_is_named():
    assert list(compare("Hanoi-v0", [steady], episodes=2)) == ["steady", "random", "recursive", "optimal"]
    assert list(compare("Hanoi-v0", [steady, steady, "optimal"], episodes=2)) == [
        "steady",
        "steady (2)",
        "optimal",
    ]
    assert list(compare("Hanoi-v0", [make_solver("recursive", "Hanoi-v0")], episodes=2)) == ["recursive"]


def test_slow_solvers_are_left_out_and_named():
    result = compare("Slide2048-v0", episodes=2, env_kwargs={"rows": 6, "cols": 6, "max_steps": 5})
    assert list(result) == ["random", "root-focused"]
    assert "expectimax" in str(result).split("Left out")[1]
    assert result["random"].score is None


def test_score_runs_from_random_to_par_whatever_they_are_called():
    result = compare(
        "BricRobo-v0", {"optimal": "maze", "a": "random", "b": "optimal"}, env_kwargs={"blocks": 2}
    )
    low, high = result["a"].returns.mean(), result["b"].returns.mean()
    assert (result["a"].score, result["b"].score) == (0, 1)
    assert result["optimal"].score == pytest.approx((result["optimal"].returns.mean() - low) / (high - low))
    assert result["optimal"].score < 1


@pytest.mark.parametrize(
    ("env_id", "options"),
    [("Hanoi-v0", {"disks": 2, "start": "random"}), ("BricRobo-v0", {"blocks": 1, "max_steps": 400})],
)
def test_a_solved_episodes_regrets_add_up_to_its_shortfall(env_id, options):
    noise = np.random.default_rng(0)
    result = compare(
        env_id, {"noise": lambda o: noise.integers(5), "par": "optimal"}, episodes=40, env_kwargs=options
    )
    mine, par = result["noise"], result["par"]
    assert mine.successes.sum() > 10
    assert mine.illegal_moves.sum() > 0
    assert np.array_equal(mine.regrets[mine.successes], (par.returns - mine.returns)[mine.successes])
    assert (par.regrets.max(), par.optimal_share, par.mistakes) == (0, 1, [])


def test_a_mistake_can_be_replayed():
    options = {"blocks": 2, "max_steps": 60}
    result = compare("BricRobo-v0", ["maze"], env_kwargs=options)["maze"]
    mistakes = result.mistakes
    assert [result.regrets[m.seed - SEED] for m in mistakes] == sorted(result.regrets)[:-6:-1]
    env = make("BricRobo-v0", **options)
    maze, worst = make_solver("maze", env), mistakes[0]
    observation = env.reset(seed=worst.seed)[0]
    for _ in range(worst.step):
        observation = env.step(maze.predict(observation)[0])[0]
    values = make_solver("optimal", env).action_values(observation)
    assert (maze.predict(observation)[0], values.argmax()) == (worst.action, worst.best_action)
    assert values.max() - values[worst.action] == worst.regret > 0


def test_stalling_in_2048_does_not_look_good():
    result = compare("Slide2048-v0", [steady, Alternating(), "optimal"], episodes=20, env_kwargs=SMALL)
    assert (result["steady"].regrets, result["steady"].optimal_share) == (None, None)
    assert "No regret for steady:" in str(result)
    other = result["Alternating"]
    assert other.optimal_share <= 1 - other.illegal_moves.sum() / other.lengths.sum() < 1


def test_a_game_without_an_exact_solver_has_no_regrets():
    assert compare("WaTor-v0", ["random"], episodes=2)["random"].regrets is None


def test_a_deterministic_policy_in_a_game_without_chance_has_no_interval():
    result = compare("Hanoi-v0", episodes=10, env_kwargs={"disks": 5, "max_steps": 40})
    assert (result["recursive"].interval, result["recursive"].success_interval) == (None, None)
    assert result.difference("recursive", "optimal") == (0, None)
    assert result["random"].success_interval[1] > 0.3
    assert "without chance" in str(result)


def test_a_group_has_a_row_for_each_run():
    result = compare(
        "Slide2048-v0",
        {"g": [steady, Alternating(), FirstLegal()], "one": [steady]},
        episodes=8,
        env_kwargs=SMALL,
    )
    group, means = result["g"], np.sort(result["g"].returns.mean(axis=1))
    assert (group.returns.shape, result["one"].returns.shape) == ((3, 8), (1, 8))
    reach = 4.302653 * means.std(ddof=1) / 3**0.5
    assert group.interval[0] < means.mean() - reach < means.mean() + reach < group.interval[1]
    assert group.interquartile_mean == pytest.approx(means.mean())
    assert "training variance: one." in str(result)


def test_a_policy_gets_the_encoding_of_its_space_or_else_the_envs():
    compact, unsaid = FirstLegal(space=gym.spaces.MultiDiscrete([3] * 4)), FirstLegal()
    compare("Hanoi-v0", [compact, unsaid, "recursive"], episodes=1)
    assert (compact.seen, unsaid.seen) == ({4}, {12})


def test_training_on_the_test_layouts_is_warned_of():
    policies = {split: FirstLegal(make_game("BricRobo-v0", {"split": split})) for split in ("all", "train")}
    with pytest.warns(UserWarning, match="all was trained on split='all'"):
        result = compare("BricRobo-v0", policies, episodes=1, env_kwargs={"split": "test"})
    assert [note.split()[1] for note in result.notes if note.startswith("Warning")] == ["all"]


class Faulty:
    def __init__(self, fault):
        self.fault, self.calls = fault, 0

    def predict(self, observation, **_):
        self.calls += 1
        return self.fault(observation) if self.calls > 2 else (np.zeros(len(observation), int), None)


@pytest.mark.parametrize(
    ("fault", "seed", "cause"),
    [
        (lambda o: 1 / 0, SEED, "raised ZeroDivisionError"),
        (lambda o: (np.zeros((3, 1), int), None), SEED, r"shape \(3, 1\)"),
        (lambda o: (np.array([0, 0, 6]), None), SEED + 2, "from 0 to 5, got 6"),
        (lambda o: ([0, 0.5, 0], None), SEED + 1, "got 0.5"),
        (lambda o: np.zeros(3, int), SEED, "pair"),
    ],
)
def test_a_faulty_policy_is_named_with_the_seed_and_the_step(fault, seed, cause):
    with pytest.raises(ValueError, match=f"'bad', at seed {seed}, step 2, .*{cause}"):
        compare("Hanoi-v0", {"bad": Faulty(fault)}, episodes=3)


def test_the_episode_that_makes_a_batch_fail_is_found():
    poison = gym.make("BricRobo-v0").reset(seed=SEED + 3)[0]

    class Picky:
        def predict(self, observation, **_):
            assert not (observation == poison).all(axis=1).any()
            return np.zeros(len(observation), int), None

    with pytest.raises(ValueError, match=f"seed {SEED + 3}, step 0"):
        compare("BricRobo-v0", [Picky()], episodes=5)


@pytest.mark.parametrize(
    ("policies", "cause"),
    [
        (["nobody"], "no solver of Hanoi-v0"),
        (["no_such_module:policy"], "cannot import"),
        ([lambda o: "left"], "returned no action"),
        ([FirstLegal(space=gym.spaces.MultiDiscrete([3] * 5))], "another game or size"),
        ([make_solver("recursive", "Hanoi-v0", env_kwargs={"disks": 3})], "another game or size"),
        ([FirstLegal], "is a class"),
        ([[steady]], "a group goes in a dict"),
        ({"empty": []}, "is empty"),
        ({3: steady}, "name must be text"),
    ],
)
def test_what_is_no_policy_is_refused(policies, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        compare("Hanoi-v0", policies, episodes=1)


def test_an_agent_follows_the_masks_of_the_game_that_it_is_given():
    game = make_game("BricRobo-v0", {"entry_row": 0})
    agent = resolve(load_agent("pretrained", env="BricRobo-v0"), game).policy
    beside_the_start = [0] * 12 + [5, 1, 2, 3] + [0, 0]
    assert agent.preferences(beside_the_start)[1][3] > 0
