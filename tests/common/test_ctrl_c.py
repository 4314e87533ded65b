"""Ctrl-C stops the long calls of the environments and the array functions."""

import json
import pickle

import numpy as np
import pytest
from helpers import (
    ctrl_c_within_the_call,
)
from numpy.testing import assert_equal

import game2048
from game2048 import Match3, Replay, VecGame2048, agents


def endless_replay():
    """Checking its fifty million steps takes many seconds."""
    env = Match3(16, max_moves=None, max_illegal=None, record=True)
    env.reset(seed=0)
    saved = json.loads(env.to_json())
    saved["recording"]["actions"] = f"{env.action_masks().argmin():03}" * 50_000_000
    return json.dumps(saved)


@pytest.mark.heavy
def test_ctrl_c_stops_the_loading_of_a_long_recording(tmp_path):
    (path := tmp_path / "replay.json").write_text(text := endless_replay())
    with ctrl_c_within_the_call():
        Match3.from_json(text)
    with ctrl_c_within_the_call():
        Replay.load(path)


@pytest.mark.heavy
def test_ctrl_c_stops_long_calls_on_a_batch_and_leaves_it_whole():
    envs = VecGame2048(1_000_000)
    boards, saved = envs.boards, pickle.dumps(VecGame2048(500_000))
    for call in (
        lambda: pickle.dumps(envs),
        lambda: pickle.loads(saved),
        lambda: envs.call("reset"),
        lambda: agents.Greedy(game="match3").act(np.zeros((4 * 10**6, 3, 3), np.uint8)),
    ):
        with ctrl_c_within_the_call():
            call()
    assert_equal(envs.boards, boards)


@pytest.mark.heavy
def test_ctrl_c_stops_an_array_function():
    positions = np.zeros((2**22, 4, 4), np.uint8)
    with ctrl_c_within_the_call():
        game2048.spawn_outcomes(positions)  # 3 GB, which stay untouched if it stops
