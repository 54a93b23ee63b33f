import itertools
import time
from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest

from pargym import compare
from pargym.agents.agent import Agent
from pargym.envs.drawing import Canvas
from pargym.envs.lookup import make_game
from pargym.games import OUR_GAMES
from pargym.registry import GAMES
from pargym.solvers import list_solvers
from pargym.viewer.playhead import Playhead
from pargym.viewer.race import Race, line_up
from pargym.viewer.recording import scenes
from pargym.viewer.stage import Stage


class PrefersTheLast(Agent):
    kind = "probabilities"

    def scores(self, compact):
        return np.tile(np.log(np.arange(1, self.game.n_actions + 1, dtype=np.float32)), (len(compact), 1))


def race_of(env, policies, seed=5, **options):
    game = make_game(env, options)
    return Race(game, line_up(policies, game), seed)


def settle(playhead, frames=1):
    for _ in range(frames):
        playhead.advance(0.05)
        while playhead.is_waiting:
            time.sleep(0.001)
            playhead.advance(0)
    return playhead.scene.step


@pytest.mark.parametrize("env", GAMES)
def test_it_replays_the_episodes_of_compare(env):
    result = compare(env, ["random"], episodes=2, seed=5)["random"]
    first = race_of(env, ["random"])
    turns = [race.scene(10**9, False).shots[0].turn for race in (first, first.following())]
    assert [turn.earned for turn in turns] == list(result.returns)
    assert [turn.snapshot.steps for turn in turns] == list(result.lengths)


@pytest.mark.parametrize("env", GAMES)
def test_every_kind_of_policy_is_explained_to_the_end(env):
    race = race_of(
        env, [*list_solvers(env), *["pretrained"] * (env in OUR_GAMES), lambda observation: 0], max_steps=2
    )
    for scene in scenes(race, 0, True):
        stage = Stage(scene, True, {})
        for seconds in np.linspace(0, scene.seconds, 4):
            stage.draw(Canvas.blank(stage.size, 0.3), scene, seconds)
    assert scene.step == 2


def test_wators_extra_solver_draws_its_reasons():
    scene = race_of("WaTor", ["learned", "scent"]).scene(0, True)
    assert [shot.explanation.overlay.title for shot in scene.shots] == [
        "Why it swims this way",
        "What the player sees",
    ]
    stage = Stage(scene, True, {})
    stage.draw(Canvas.blank(stage.size, 0.3), scene, 0)


def test_mistakes_have_their_regret():
    # With two disks AB is best. AC costs one move, and then AC again is illegal and costs one more.
    race = race_of("Hanoi", [lambda observation: 1], disks=2)
    assert race.scene(1, True).shots[0].explanation.verdicts == [(1, 0, False), (1, 5, False)]


def test_an_agent_shows_its_probabilities():
    race = race_of("Hanoi", [PrefersTheLast(make_game("Hanoi"))])
    assert race.scene(0, True).shots[0].explanation.ratings.values == pytest.approx(
        [1 / 3, 2 / 3, 0, 0, 0, 0]
    )


class OwnNetwork:
    def __init__(self, answer):
        self.answer, self.shapes = answer, set()

    def __call__(self, observation):
        self.shapes.add(observation.shape)
        return 0

    def preferences(self, observation):
        self.shapes.add(observation.shape)
        return self.answer


@pytest.mark.parametrize("values", [[1, 2, 3, 4, 5, 6], np.ones((1, 6)), [np.nan, np.inf, 0, 0, 0, 0]])
def test_a_users_network_shows_its_preferences(values):
    scene = race_of("Hanoi", [network := OwnNetwork(("values", values))]).scene(0, True)
    np.testing.assert_equal(scene.shots[0].explanation.ratings.values, np.ravel(values))
    assert network.shapes == {(12,)}
    stage = Stage(scene, True, {})
    stage.draw(Canvas.blank(stage.size, 0.3), scene, 0)


@pytest.mark.parametrize("answer", [None, [0.5] * 6, ("values", [1, 2]), ("logits", [0] * 6)])
def test_malformed_preferences_are_refused(answer):
    with pytest.raises(ValueError, match="and then 6 numbers"):
        race_of("Hanoi", [OwnNetwork(answer)]).scene(0, True)


def test_the_key_goes_from_mistake_to_mistake_and_then_to_the_end():
    # With two disks AB AC BC is best. This plays AB (BC) CB AC (BA) (AB) BC, with its mistakes in brackets.
    moves = iter([0, 3, 5, 1, 2, 0, 3])
    with closing(
        Playhead(race_of("Hanoi", ["optimal", lambda _: next(moves)], disks=2), 0, False)
    ) as playhead:
        steps = [settle(playhead)]
        for _ in range(4):
            playhead.seek_mistake()
            steps.append(settle(playhead))
        assert playhead.paused
        assert playhead.scene.shots[1].explanation
    assert steps == [0, 1, 4, 5, 7]


def test_a_step_that_was_forgotten_is_played_again():
    race = race_of("Hanoi", ["random"], disks=9)
    early = race.scene(3, False).shots[0].turn
    race.scene(2010, False)  # the last 2,000 steps are kept
    again = race.scene(3, False).shots[0].turn
    assert again is not early
    assert (again.earned, again.snapshot.cells.tolist()) == (early.earned, early.snapshot.cells.tolist())


def test_the_lanes():
    game = make_game("Hanoi")
    assert list(line_up(None, game)) == ["optimal"]
    assert list(line_up({"runs": ["random"] * 2, "par": "recursive"}, game)) == ["runs #1", "runs #2", "par"]
    with pytest.raises(ValueError, match="at most 12"):
        line_up(["random"] * 13, game)
    with pytest.raises(ValueError, match="no par"):
        line_up(None, make_game("Hanoi", {"disks": 20, "pegs": 5}))


def test_stepping_stops_at_each_beat_and_goes_back_the_same_way():
    with closing(Playhead(race_of("Slide2048", ["root-focused"]), 6, True)) as playhead:
        playhead.pause(True)
        assert settle(playhead) == 6
        beats = playhead.scene.beats[:-1]
        for beat in beats:
            assert (playhead.scene.step, playhead.seconds) == (6, beat)
            playhead.step_forward()
            settle(playhead, 30)
        assert (playhead.scene.step, playhead.seconds) == (7, 0)
        for beat in reversed(beats):
            playhead.step_back()
            assert (settle(playhead), playhead.seconds) == (6, beat)


def test_a_failing_policy_is_reported_where_the_window_waits():
    playhead = Playhead(race_of("Hanoi", [lambda observation: 1 / 0]), 0, False)
    with closing(playhead), pytest.raises(ValueError, match="ZeroDivisionError"):
        settle(playhead)


def test_a_loop_is_shown_once_it_has_begun():
    game, actions = make_game("Hanoi-v0"), itertools.chain([0, 1, 3], itertools.cycle([5, 3]))
    race = Race(game, line_up({"looping": lambda _: next(actions), "par": "optimal"}, game), 0)
    assert [shot.turn.loop for shot in race.scene(3, False).shots] == [None, None]
    assert [shot.turn.loop for shot in race.scene(20, False).shots] == [(2, 2), None]


def test_a_users_model_shows_its_probabilities_in_its_own_form_of_observation():
    game = make_game("Hanoi-v0")
    sb3 = pytest.importorskip("stable_baselines3")
    model = sb3.PPO("MlpPolicy", gym.make("Hanoi-v0", observation="grid"), seed=0)
    ratings = Race(game, line_up([model], game), 0).scene(0, True).shots[0].explanation.ratings
    seen, _ = model.policy.obs_to_tensor(model.env.reset())
    assert ratings.values == pytest.approx(model.policy.get_distribution(seen).distribution.probs[0].tolist())
