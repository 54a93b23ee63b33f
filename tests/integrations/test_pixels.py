from pathlib import Path

import gymnasium as gym
import imageio_ffmpeg
import numpy as np
import pytest
from gymnasium import wrappers
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecVideoRecorder

from pargym import make_vec_env
from pargym.registry import GAMES

every_game = pytest.mark.parametrize("env_id", GAMES)


@pytest.fixture(autouse=True)
def _no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)


def frames_in_the_video():
    (video,) = Path("videos").glob("*.mp4")
    return imageio_ffmpeg.count_frames_and_secs(video)[0]


@pytest.mark.slow
@every_game
def test_a_cnn_learns_from_frames(env_id):
    env = wrappers.AddRenderObservation(gym.make(env_id, render_mode="rgb_array"))
    env = wrappers.ResizeObservation(env, (84, 84))
    model = PPO("CnnPolicy", env, n_steps=8, batch_size=8, n_epochs=1, seed=0).learn(8)
    frames = model.rollout_buffer.observations
    assert frames.shape[-3:] == (3, 84, 84)
    assert len(np.unique(frames, axis=0)) > 1


@every_game
def test_the_single_env_records_an_episode(env_id):
    env = gym.make(env_id, render_mode="rgb_array", max_steps=3)
    env = wrappers.RecordEpisodeStatistics(wrappers.RecordVideo(env, "videos"))
    env.reset(seed=0)
    steps = [env.step(action) for action in range(3)]
    env.close()
    assert steps[-1][4]["episode"]["r"] == sum(step[1] for step in steps)
    assert frames_in_the_video() == 4


@every_game
def test_the_vector_env_records_episodes(env_id):
    envs = gym.make_vec(env_id, num_envs=2, render_mode="rgb_array", max_steps=3)
    envs = wrappers.vector.RecordEpisodeStatistics(wrappers.vector.RecordVideo(envs, "videos"))
    envs.reset(seed=0)
    steps = [envs.step(np.full(2, action)) for action in range(3)]
    envs.close()
    np.testing.assert_array_equal(steps[-1][4]["episode"]["r"], sum(step[1] for step in steps))
    assert frames_in_the_video() == 4


@every_game
def test_the_vec_env_records_a_video(env_id):
    envs = VecVideoRecorder(make_vec_env(env_id, n_envs=2, seed=0), "videos", lambda step: step == 0, 10)
    envs.reset()
    for action in range(3):
        envs.step(np.full(2, action))
    envs.close()
    assert frames_in_the_video() == 4
