import numpy as np
import plain
import pytest
from playing import follow, make, starts
from scipy.stats import chisquare


@pytest.mark.parametrize("pegs", [3, 4, 5])
@pytest.mark.parametrize("disks", [1, 2, 3, 7, 20])
def test_random_play_follows_the_plain_rules(disks, pegs):
    env, random = make("Hanoi-v0", disks=disks, pegs=pegs, start="random"), np.random.default_rng(0)
    for seed in range(6):
        twin = plain.Hanoi(env.reset(seed=seed)[0].tolist(), pegs)
        assert list(follow(env, twin, random.integers(env.action_space.n, size=150)))


def test_the_tower_starts_on_the_first_peg_and_the_actions_are_pairs():
    env = make("Hanoi-v0", disks=2, render_mode="ansi")
    assert env.reset()[0].tolist() == [0, 0]
    assert env.render() == "A | 2 1\nB |\nC |"
    ab, ac, bc = 0, 1, 3
    assert [env.step(action)[0].tolist() for action in (ab, ac, bc)] == [[1, 0], [1, 2], [2, 2]]


@pytest.mark.parametrize(("disks", "limit"), [(1, 100), (3, 100), (4, 128), (20, 8_388_608)])
def test_the_step_limit_follows_the_height(disks, limit):
    assert make("Hanoi-v0", disks=disks).max_steps == limit


def test_solving_on_the_last_step_is_no_truncation():
    env = make("Hanoi-v0", disks=1, max_steps=1)
    env.reset()
    assert env.step(1)[2:4] == (True, False)


def test_random_starts_are_uniform_over_the_unsolved_positions():
    counts = np.bincount(starts("Hanoi-v0", 26_000, disks=3, start="random") @ [1, 3, 9], minlength=27)
    assert counts[-1] == 0
    assert chisquare(counts[:-1]).pvalue > 0.001


@pytest.mark.parametrize(
    "pegs",
    [[2, 2, 2, 2], [0, 0, 0], [0, 0, 0, 3], [0, 0, 0, -1], [0, 0, 0, 0.5], [0, 0, 0, True], "0012", None],
)
def test_a_bad_position_is_refused(pegs):
    with pytest.raises(ValueError, match="pegs must be"):
        make("Hanoi-v0").reset(options={"pegs": pegs})
