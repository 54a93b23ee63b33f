"""Checks on a game as Gymnasium's users meet it."""

import json
import pickle
import warnings
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import check_env, data_equivalence

from pargym.envs.batch import Batch
from pargym.envs.text.replies import ReplyReader
from pargym.errors import UsageError
from pargym.evaluation.conformance.random_play import RandomPlay, expect
from pargym.pickling import dumps

_STEPS = 40
_LONGEST_UNLIMITED_EPISODE = 100_000


def gymnasium_finds_nothing_to_warn_of(sample: RandomPlay) -> None:
    for observation in ("onehot", "compact"):
        with warnings.catch_warnings(action="error"):
            # Its check of the render modes would open a window.
            check_env(_made(sample, observation=observation), skip_render_check=True)


def the_batch_plays_as_single_envs_do(sample: RandomPlay) -> None:
    game = sample.game
    native, looped = (gym.make_vec(game.id, 3, mode, **game.options()) for mode in (None, "sync"))
    results = []
    for envs in (native, looped):
        actions = np.random.default_rng(0).integers(game.n_actions, size=(_STEPS, 3))
        results.append([envs.reset(seed=0)[0], *(envs.step(each)[:4] for each in actions)])
    expect(
        data_equivalence(results[0], results[1], exact=True),
        "a batch and single envs played different games from the same seeds; the rules must take their "
        "chance from random_below",
    )


def a_copy_has_the_same_future(sample: RandomPlay) -> None:
    env, restored = _made(sample), _made(sample)
    env.reset(seed=0)
    _future(env)
    restored.set_state(json.loads(json.dumps(env.get_state())))
    futures = [_future(each) for each in (pickle.loads(dumps(env)), restored, env)]
    expect(
        all(data_equivalence(future, futures[0], exact=True) for future in futures),
        "a copy of an env played on differently; all its state must be in its cells and scalars",
    )


def an_episode_ends(sample: RandomPlay) -> None:
    if sample.game.max_steps is None:
        env = _made(sample)
        env.reset(seed=0)
        expect(
            any(any(env.step(0)[2:4]) for _ in range(_LONGEST_UNLIMITED_EPISODE)),
            "repeating action 0 never ends the episode; default_max_steps must give a limit",
        )


def it_can_be_shown(sample: RandomPlay) -> None:
    from pargym.envs.drawing import Canvas, Motion, view_of

    batch, view = Batch(sample.game, 1), view_of(sample.game)
    for action in range(sample.game.n_actions):
        batch.reset(0)
        before = batch.snapshot(0)
        batch.step([action])
        after = batch.snapshot(0)
        expect(isinstance(sample.game.text(after), str), "text() must return a string")
        view.draw(Canvas.blank(view.size, 1), before, Motion(action, after, 0.5))
        view.draw(Canvas.blank(view.size, 1), after)


def its_pictures_tell_positions_apart(sample: RandomPlay) -> None:
    game, compact = sample.game, sample.seen.compact[:: len(sample.seen.compact) // _STEPS]
    for form, picture in {"grid": game.grid_picture, "pixels": game.pixel_picture}.items():
        try:
            drawn = picture() is not None
        except UsageError:  # a size that does not fit
            continue
        expect(
            not drawn or np.array_equal(game.compact(game.encode(compact, form)), compact),
            f'the observation "{form}" does not show all of the compact one',
        )


def it_can_be_played_in_text(sample: RandomPlay) -> None:
    game = sample.game
    if game.rules_in_words() is None:
        return
    reader = ReplyReader(game.action_names, game.spellings())
    read = [reader.move(f"Move: {name}") for name in game.action_names]
    actions = [move.action for move in read if move]
    expect(actions == list(range(game.n_actions)), "spellings() makes one action's name read as another's")
    seen = np.unique(sample.seen.compact, axis=0)
    expect(len(set(map(game.describe, seen))) == len(seen), "describe() tells two observations alike")

    batch = Batch(game, game.n_actions)
    batch.reset([0] * batch.size)
    batch.forbid_all(np.arange(batch.size))
    outputs = batch.step(np.arange(batch.size))
    expect(
        (outputs.compact == outputs.compact[0]).all(),
        "an unreadable reply is an illegal step, so step must not carry out its action when legal is false",
    )


def _made(sample: RandomPlay, **options: Any) -> Any:
    return gym.make(sample.game.id, **sample.game.options() | options).unwrapped


def _future(env: Any) -> list[Any]:
    results = []
    for action in np.random.default_rng(0).integers(env.action_space.n, size=_STEPS):
        results.append(env.step(action))
        if any(results[-1][2:4]):
            results.append(env.reset())
    return results


CHECKS = (
    gymnasium_finds_nothing_to_warn_of,
    the_batch_plays_as_single_envs_do,
    a_copy_has_the_same_future,
    an_episode_ends,
    it_can_be_shown,
    it_can_be_played_in_text,
    its_pictures_tell_positions_apart,
)
