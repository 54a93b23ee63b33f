import copy

import gymnasium as gym
import pytest
from corridor import Corridor
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from playing import make
from text_reading import READERS, speaker

import pargym
from pargym.registry import GAMES

CASES = [
    ("Hanoi-v0", "optimal", {"disks": 5, "pegs": 4, "start": "random"}),
    ("BricRobo-v0", "maze", {"field": ("RGBYR",) * 4}),
    ("WaTor-v0", "scent", {"player_max_energy": 50, "shark_breed_time": 20, "max_steps": 60}),
    ("Slide2048-v0", "root-focused", {}),
]


@pytest.mark.parametrize(("env_id", "solver", "options"), CASES)
def test_a_solver_that_reads_only_the_text_gets_its_own_returns(env_id, solver, options):
    expected = pargym.compare(env_id, [solver], episodes=3, seed=7, env_kwargs=options)[solver].returns
    env, twin = pargym.text_game(env_id, env_kwargs=options), make(env_id, **options)
    speak = speaker(solver, env_id, options)
    for seed, wanted in enumerate(expected, 7):
        text, _ = env.reset(seed=seed)
        compact, info = twin.reset(seed=seed)
        total, ended = 0, False
        while not ended:
            assert READERS[env_id](env.rules, text) == compact.tolist()
            legal = [name for name, on in zip(twin.game.action_names, info["action_mask"], strict=True) if on]
            assert text.endswith(f"Legal moves: {', '.join(legal)}")
            text, reward, terminated, truncated, _ = env.step(speak(env.rules, text))
            compact, *_, info = twin.step(pargym.make_solver(solver, twin).predict(compact)[0])
            total, ended = total + reward, terminated or truncated
            assert text in env.observation_space
        assert total == wanted
        assert text.endswith("Legal moves: none") == terminated


@pytest.mark.parametrize("env_id", GAMES)
@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_gymnasium_accepts_it(env_id):
    env = pargym.text_game(gym.make(env_id))
    check_env(env, skip_render_check=True)
    assert gym.make(env.spec).rules == env.rules


@pytest.mark.parametrize(
    ("env_id", "position", "illegal"),
    [
        ("Hanoi-v0", None, "BA"),
        ("BricRobo-v0", None, "left"),
        ("WaTor-v0", {"world": "\n".join(["f@S" + "." * 37] + ["f." * 20] * 39)}, "right"),
        ("Slide2048-v0", {"board": [[0] * 4] * 3 + [[2, 4, 0, 0]]}, "down"),
    ],
)
def test_an_unreadable_reply_steps_as_an_illegal_move_does(env_id, position, illegal):
    env = pargym.text_game(env_id)
    env.reset(seed=0, options=position)
    twin = copy.deepcopy(env)
    *mumbled, info = env.step("Hmm.")
    *wrong, other_info = twin.step(illegal)
    assert mumbled == wrong
    assert env.unwrapped.get_state() == twin.unwrapped.get_state()
    assert info["action_mask"].tolist() == other_info["action_mask"].tolist()
    assert [each[key] for each in (info, other_info) for key in ("illegal", "unreadable")] == [
        True,
        True,
        True,
        False,
    ]


def test_so_it_does_where_every_move_is_legal():
    env = pargym.text_game("Slide2048")
    text, info = env.reset(options={"board": [[0] * 4, [0, 2, 2, 0], [0] * 4, [0] * 4]})
    assert info["action_mask"].all()
    steps = [env.step("") for _ in range(100)]
    assert {step[:3] for step in steps} == {(text, 0, False)}
    assert [step[3] for step in steps] == [False] * 99 + [True]
    with pytest.raises(ResetNeeded):
        env.step("")


def test_the_rules_follow_the_options():
    rules = pargym.text_game("Hanoi", env_kwargs={"disks": 7, "pegs": 5, "max_steps": 33}).rules
    assert all(words in rules for words in ("7 disks", "to peg E", "after 33 moves", "ED"))


def test_what_cannot_be_text_is_refused(register):
    register("Corridor-v0", type("Corridor", (Corridor,), {}))
    for env, words in [("Corridor", "rules_in_words"), (gym.make_vec("Hanoi-v0", 2), "a single env")]:
        with pytest.raises(pargym.UsageError, match=words):
            pargym.text_game(env)
    with pytest.raises(pargym.UsageError, match="action must be text"):
        pargym.text_game("Hanoi").step(1)
