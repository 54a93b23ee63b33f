"""In Wa-Tor, success is being alive when the step limit comes."""

import pytest
from playing import make, make_vec

ALONE = {"world": "...\n.@.\n..."}  # with no fish, the player's 5 energy lasts four steps
STAY = 4


@pytest.mark.parametrize(
    ("limit", "expected"), [(1, [True]), (4, [False, False, False, True]), (5, [False] * 5)]
)
def test_success_comes_on_the_last_step_and_only_to_the_living(limit, expected):
    env, envs = (
        make("WaTor-v0", width=3, height=3, max_steps=limit),
        make_vec("WaTor-v0", 1, width=3, height=3, max_steps=limit),
    )
    assert not env.reset(options=ALONE)[1]["is_success"]
    envs.reset(options=ALONE)
    assert [env.step(STAY)[4]["is_success"] for _ in range(limit)] == expected
    assert [envs.step([STAY])[4]["is_success"].item() for _ in range(limit)] == expected
