"""Observations and infos: their spaces, and arrays that the caller keeps or changes."""

import numpy as np
import pytest
from helpers import play, play_batch
from numpy.testing import assert_equal

from game2048 import Game2048, VecGame2048


@pytest.mark.parametrize("size", [(2, 2), (2, 3), (4, 4), (5, 6), (7, 7), (16, 16)])
@pytest.mark.parametrize("obs", ["exponents", "onehot", "values"])
@pytest.mark.parametrize("dtype", [None, "float32"])
def test_observations_stay_in_their_space(size, obs, dtype):
    """From the largest tile sums that a start may have."""
    top = min(size[0] * size[1] + 2, 48) - 1
    ladder = np.arange(top, 1, -1)[: size[0] * size[1] - 1]
    exponents = np.zeros(size, int)
    exponents.flat[: len(ladder)] = ladder
    exponents[1::2] = exponents[1::2, ::-1]
    envs = VecGame2048(8, size, obs=obs, dtype=dtype, mask_in_obs=True)
    assert envs.reset(seed=0, options={"exponents": exponents})[0] in envs.observation_space
    assert all(step[0] in envs.observation_space for step in play_batch(envs, 60))


def leaves(value):
    if isinstance(value, dict | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    elif isinstance(value, np.ndarray):
        yield value


@pytest.mark.parametrize("hold", [lambda a: a, lambda a: a[::-1], memoryview], ids=lambda _: "")
@pytest.mark.parametrize("arguments", [{}, {"obs": "onehot", "mask_in_obs": True}])
def test_returned_arrays_survive_later_steps(hold, arguments):
    batch = VecGame2048(33, 3, autoreset_mode="same_step", **arguments)
    for env, run in ((Game2048(**arguments), play), (batch, play_batch)):
        env.reset(seed=0)
        held, copies = [], []
        for seed in range(50):
            held += [hold(array) for array in leaves(run(env, 1, seed)[0])]
            copies += [np.array(each) for each in held[len(copies) :]]
        assert_equal([np.asarray(each) for each in held], copies)


def test_writing_to_returned_arrays_changes_no_game():
    env, other = Game2048(), Game2048()
    obs, info = env.reset(seed=0)
    other.reset(seed=0)
    for array in (obs, info["action_mask"], env.board):
        array[...] = 7
    del obs, info, array
    assert_equal(play(env, 20), play(other, 20))
