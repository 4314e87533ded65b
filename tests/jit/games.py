"""What the tests of `game2048.jax` share."""

import jax
import numpy as np
import pytest

import game2048

both_back_ends = pytest.mark.parametrize("backend", [None, "xla"], ids=["kernel", "xla"])


def keys_of(seed, games):
    """The keys of the games that `VecGame2048(games).reset(seed=seed)` starts."""
    return np.array([divmod(each, 2**32) for each in game2048.game_seeds(seed, games)], np.uint32)


def random_actions(*shape):
    return np.random.default_rng(0).integers(4, size=shape, dtype=np.int32)


def trajectory(step, state, actions):
    """The state after each row of actions."""
    return jax.lax.scan(lambda state, row: (step(state, row),) * 2, state, actions)[1]


def play(step, state, actions):
    return jax.jit(trajectory, static_argnums=0)(step, state, actions)


def assert_same(state, expected):
    for name, field in vars(expected).items():
        np.testing.assert_array_equal(getattr(state, name), field, name, strict=True)
