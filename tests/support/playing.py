"""Small things that many tests do with envs."""

import gymnasium as gym
import numpy as np

import pargym  # noqa: F401

# Options under which every solver of a game applies, and is quick.
SMALL = {
    "Hanoi-v0": {"disks": 3},
    "BricRobo-v0": {"blocks": 1},
    "WaTor-v0": {"width": 9, "height": 9},
    "Slide2048-v0": {"rows": 2, "cols": 3},
}


def make(env_id, **options):
    return gym.make(env_id, observation="compact", **options).unwrapped


def make_vec(env_id, count, **options):
    return gym.make_vec(env_id, count, observation="compact", **options)


def starts(env_id, count, **options):
    return make_vec(env_id, count, **options).reset(seed=0)[0]


def positions(env_id, count=20, steps=30, **options):
    """Observations met in random legal play, but for final ones."""
    envs, random, seen = (
        make_vec(env_id, count, autoreset_mode="SameStep", **options),
        np.random.default_rng(0),
        [],
    )
    observations, infos = envs.reset(seed=0)
    for _ in range(steps):
        seen.append(observations)
        masks = infos["action_mask"]
        observations, *_, infos = envs.step((masks * (1 + random.random(masks.shape))).argmax(axis=1))
    return np.concatenate(seen)


def follow(env, twin, actions):
    """Check that an env and a plain game agree on every step, until the episode ends."""
    for action in actions:
        legal = twin.legal(action)
        observation, reward, terminated, truncated, info = env.step(action)
        assert reward == twin.step(action)
        assert observation.tolist() == twin.observation()
        assert (terminated, info["is_success"], info["illegal"]) == (twin.over(), twin.over(), not legal)
        assert info["action_mask"].tolist() == [
            twin.over() or twin.legal(a) for a in range(env.action_space.n)
        ]
        yield info
        if terminated or truncated:
            return
