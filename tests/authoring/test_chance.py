"""A registered game's table, with its chance listed from `random_below`."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import pytest

from pargym import UsageError, tabulate
from pargym.authoring import Game, build_engine, inline, random_below
from pargym.envs.slide2048 import rules as rules_2048
from pargym.envs.slide2048.game import Slide2048

(
    TWO_DICE,
    REDRAWS,
    UNTIL_TAILS,
    WIDE_DIE,
    RARELY_CONTENT,
    GLOBAL_GENERATOR,
    READS_STEPS,
    READS_A_COUNTER,
    DRAWS_IN_STATUS,
    DRAWS_TOO_MANY_STARTS,
    STARTS_BY_GLOBAL_GENERATOR,
    PAYS_NAN,
) = range(12)
FACES = 40


@inline
def reset(config, cells, slot):
    cells[0] = cells[1] = slot.throws = 0
    if config.kind == REDRAWS:
        while cells[0] == 0:  # the first outcome is the one that is refused
            cells[0] = random_below(slot, 4)
    elif config.kind == DRAWS_TOO_MANY_STARTS:
        cells[0] = random_below(slot, 2**32) % 2
    elif config.kind == STARTS_BY_GLOBAL_GENERATOR:
        cells[0] = np.random.randint(4)  # noqa: NPY002


@inline
def throw(config, slot, old):
    face = 0
    if config.kind == TWO_DICE:
        face = random_below(slot, 6) + random_below(slot, 1) + random_below(slot, 6) + 2
    elif config.kind == REDRAWS:
        face = old
        while face == old:
            face = random_below(slot, 5)
    elif config.kind == UNTIL_TAILS:
        while random_below(slot, 2):
            face = min(face + 1, FACES - 1)
    elif config.kind == WIDE_DIE:
        face = random_below(slot, 600_000) % 3
    elif config.kind == RARELY_CONTENT:
        while face < 5:
            face = random_below(slot, 6)
    elif config.kind == GLOBAL_GENERATOR:
        face = np.random.randint(6)  # noqa: NPY002
    return face


@inline
def step(config, cells, slot, action, legal):
    """Action 0 waits. Action 1 throws: it pays the face and ends the game. Action 2 throws illegally."""
    slot.throws += 1
    if action == 0:
        late = (config.kind == READS_STEPS and slot.steps > 300) or (
            config.kind == READS_A_COUNTER and slot.throws == 3
        )
        return np.nan if config.kind == PAYS_NAN else -1.0 - late
    cells[0], cells[1] = throw(config, slot, cells[0]), 1
    return float(cells[0]) if legal else -float(cells[0])


@inline
def legal_actions(config, observation):
    return 0 if observation[1] else 0b11


@inline
def update_status(config, cells, slot, info_values):
    if config.kind == DRAWS_IN_STATUS:
        random_below(slot, 2)
    slot.legal = legal_actions(config, cells)
    slot.terminated = cells[1] == 1


@dataclass(frozen=True, kw_only=True)
class Throw(Game):
    kind: int = 0

    engine = build_engine(
        "Throw", reset=reset, step=step, update_status=update_status, legal_actions=legal_actions
    )
    levels = np.array([FACES, 2])
    action_names = ("wait", "throw", "cheat")
    scalar_names = counter_names = ("throws",)

    def is_valid(self, position):
        return True


@pytest.fixture
def table_of(register):
    register("Throw-v0", Throw)
    return lambda kind: tabulate("Throw-v0", env_kwargs={"kind": kind})


def faces(table, old=0, action=1):
    """The probability of each face after a throw."""
    chances = table.transitions[action][[table.index([old, 0])]].toarray()[0]
    return np.bincount(table.observations[:, 0], chances, FACES)


def test_two_dice_have_their_known_sums_also_in_an_illegal_move(table_of):
    table = table_of(TWO_DICE)
    for action in (1, 2):
        assert faces(table, action=action)[2:13] * 36 == pytest.approx([1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1])
    assert table.rewards[table.index([0, 0])] == pytest.approx([-1, 7, -7])


def test_a_loop_that_draws_again_is_followed_in_reset_and_in_step(table_of):
    table = table_of(REDRAWS)
    assert table.starts[table.index([[1, 0], [2, 0], [3, 0]])] == pytest.approx([1 / 3] * 3, abs=1e-12)
    assert faces(table, old=2)[:5] == pytest.approx([0.25, 0.25, 0, 0.25, 0.25], abs=1e-12)


def test_an_endless_draw_is_cut_where_less_than_a_billionth_is_left(table_of):
    chances = faces(table_of(UNTIL_TAILS))
    assert chances == pytest.approx(0.5 ** np.arange(1, FACES + 1), abs=1e-9)
    assert chances.sum() == pytest.approx(1, abs=1e-14)


def test_the_limit_on_replays_is_for_each_move(table_of):
    assert faces(table_of(WIDE_DIE))[:3] == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (RARELY_CONTENT, r"one step, at .*test_chance.py, line \d+, take more than 1,000,000"),
        (DRAWS_TOO_MANY_STARTS, r"one reset.*starts\(\)"),
        (GLOBAL_GENERATOR, "generator of their own"),
        (STARTS_BY_GLOBAL_GENERATOR, "all chance from random_below"),
        (READS_STEPS, "depend on slot.steps;"),
        (READS_A_COUNTER, "counter_names"),
        (DRAWS_IN_STATUS, "update_status or observe draws"),
        (PAYS_NAN, "not finite"),
    ],
)
def test_rules_that_no_table_holds_are_refused(table_of, kind, words):
    with pytest.raises(UsageError, match=words):
        table_of(kind)


def test_ordinary_play_draws_as_splitmix64_does(table_of):
    env = gym.make("Throw-v0", kind=TWO_DICE).unwrapped
    env.reset(seed=3)
    stream, total = int(env.get_state()["stream"], 16), 2
    for count in (6, 1, 6):
        word = stream = (stream + 0x9E3779B97F4A7C15) % 2**64
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            word = (word ^ word >> shift) * factor % 2**64
        total += (word >> 32) * count >> 32
    assert env.step(1)[1] == total
    assert int(env.get_state()["stream"], 16) == stream


@inline
def add_tile(board, slot):
    empty = 0
    for cell in range(len(board)):
        empty += board[cell] == 0
    place, exponent = random_below(slot, empty), 1 + (random_below(slot, 10) == 0)
    for cell in range(len(board)):
        if board[cell] == 0:
            board[cell] = exponent * (place == 0)
            place -= 1


@inline
def reset_2048(config, board, slot):
    slot.score = slot.stalls = 0
    for cell in range(len(board)):
        board[cell] = 0
    add_tile(board, slot)
    add_tile(board, slot)


@inline
def step_2048(config, board, slot, action, legal):
    score = rules_2048.slide_board(config, board, action)
    if legal:
        add_tile(board, slot)
    return rules_2048.count_move(slot, score, legal)


def test_the_fast_path_of_2048_gives_the_table_of_its_rules(register):
    class Twin(Slide2048):
        starts = Game.starts
        engine = build_engine(
            "Twin",
            reset=reset_2048,
            step=step_2048,
            update_status=rules_2048.update_status,
            legal_actions=rules_2048.legal_actions,
        )

    register("Twin-v0", Twin)
    fast, listed = (tabulate(name, env_kwargs={"rows": 2, "cols": 2}) for name in ("Slide2048-v0", "Twin-v0"))
    rows = listed.index(fast.observations)
    assert len(listed) == len(fast)
    np.testing.assert_allclose(listed.starts[rows], fast.starts)
    np.testing.assert_allclose(listed.rewards[rows], fast.rewards)
    for ours, theirs in zip(listed.transitions, fast.transitions, strict=True):
        assert abs(ours[rows][:, rows] - theirs).max() < 1e-12
