"""Gymnasium's `RecordVideo`."""

import gymnasium
import numpy as np
from moviepy import VideoFileClip

import game2048  # noqa: F401 (it registers the id)


def test_record_video(tmp_path):
    env = gymnasium.make("game2048/Game2048-v0", size=(3, 5), render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"))
    env.reset(seed=0)
    for action in [0, 1, 2, 3] * 4:
        env.step(action)
    last = env.unwrapped.render()
    env.close()
    [path] = (tmp_path / "videos").glob("*.mp4")
    with VideoFileClip(path) as clip:
        frames = list(clip.iter_frames())
    assert len(frames) >= 16
    assert np.abs(frames[-1].astype(int) - last).mean() < 5
