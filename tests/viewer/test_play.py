import time
from contextlib import closing

import pytest

from pargym import compare, list_solvers
from pargym.envs.drawing import Canvas, Drag, Point, view_of
from pargym.envs.lookup import make_game
from pargym.registry import GAMES
from pargym.viewer.controls import controls_for
from pargym.viewer.human_episode import HumanEpisode
from pargym.viewer.play import PlayScreen
from pargym.viewer.worker import Worker


def controls_of(env):
    game = make_game(env)
    return controls_for(view_of(game)), HumanEpisode(game, 3).turn.snapshot


@pytest.mark.parametrize("env", GAMES)
def test_undo_restores_the_position_and_the_luck(env):
    hand = HumanEpisode(make_game(env), 3)

    def play():
        for action in (1, 2, 3):
            hand.move(action)
        return hand.turn.earned, hand.turn.snapshot.steps, hand.turn.snapshot.cells.tolist()

    first = play()
    for _ in range(5):
        hand.undo()
    assert (hand.turn.earned, hand.turn.snapshot.steps) == (0, 0)
    assert play() == first


@pytest.mark.parametrize("env", ["BricRobo", "WaTor", "Slide2048"])
def test_arrows_letters_and_swipes_agree(env):
    controls, snapshot = controls_of(env)
    middle = Point(controls.view.board.center)
    ways = [("up", "w", (5, -60)), ("right", "d", (60, 5)), ("down", "s", (0, 60)), ("left", "a", (-60, 0))]
    for action, (arrow, letter, swipe) in enumerate(ways):
        assert controls.on_key(arrow, snapshot) == controls.on_key(letter, snapshot) == action
        assert controls.on_drag(Drag(middle, middle + swipe), snapshot) == action
    assert controls.on_key("space", snapshot) == (None if env == "Slide2048" else 4)
    assert controls.on_key("x", snapshot) is None


def test_clicks_steer_the_rover():
    controls, snapshot = controls_of("BricRobo")
    entry, start = controls.view.centre(8), controls.view.centre(16)
    assert controls.on_drag(Drag(entry, entry), snapshot) == 1
    assert controls.on_drag(Drag(start, start), snapshot) == 4


def test_naming_pegs():
    controls, snapshot = controls_of("Hanoi")
    assert [controls.on_key(key, snapshot) for key in "baaac"] == [None, None, None, None, 1]
    assert controls.on_drag(Drag(Point(90, 200), Point(240, 100)), snapshot) == 0


@pytest.mark.parametrize("env", GAMES)
def test_the_end_shows_pars_return_on_the_same_seed(env):
    par = list_solvers(env)[-1]
    (expected,) = compare(env, [par], episodes=1, seed=4, env_kwargs={"max_steps": 20})[par].returns
    with closing(Worker()) as worker:
        table = PlayScreen(make_game(env, {"max_steps": 20}), 3, worker)
        for key in "nh":
            table.receive(key)
        while "still playing" in table.result:
            time.sleep(0.001)
            table.advance(1)
        table.draw(Canvas.blank(table.size, 1))
        assert table.result == f"Your return so far: 0. Par ({par}): {expected:.0f}."
