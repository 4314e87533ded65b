"""What users store: states as pickles or as leaves, and exported functions."""

import pickle

import jax
import numpy as np
import pytest
from games import assert_same, both_back_ends, keys_of, play, random_actions
from helpers import DATA
from jax import export

from game2048.jax import Game2048, State

ARGUMENTS = {"size": (2, 3), "rules": "combo", "max_episode_steps": 25, "max_illegal": 3}
KEYS, (BEFORE, AFTER) = keys_of(0, 8), np.split(random_actions(80, 8), 2)


def last(states):
    return jax.tree.map(lambda field: field[-1], states)


def sample_state(env):
    return last(play(env.step, env.init(KEYS), BEFORE))


@both_back_ends
def test_a_released_state_opens_and_plays_on(backend):
    env = Game2048(**ARGUMENTS, backend=backend)
    fresh = sample_state(env)
    pickled = pickle.loads((DATA / "jax-state-v1.pickle").read_bytes())
    with np.load(DATA / "jax-leaves-v1.npz") as leaves:
        unflattened = jax.tree.unflatten(jax.tree.structure(fresh), leaves.values())
    for state in (pickled["state"], unflattened):
        assert_same(state, fresh)
        assert_same(last(play(env.step, state, AFTER)), pickled["later"])


def test_a_released_environment_opens_and_plays_on():
    pickled = pickle.loads((DATA / "jax-state-v1.pickle").read_bytes())
    assert_same(last(play(pickled["env"].step, pickled["state"], AFTER)), pickled["later"])


def test_a_pickle_of_a_later_format_is_refused():
    saved = Game2048(**ARGUMENTS).init(KEYS, target=64).__getstate__()  # the latest format
    with pytest.raises(ValueError, match="upgrade game2048"):
        State.__new__(State).__setstate__(saved | {"version": saved["version"] + 1})


@both_back_ends
def test_an_exported_step_is_serialised_without_the_kernel(backend):
    env = Game2048(2, backend=backend)
    state, step = env.init(KEYS), jax.jit(env.step)
    expected = step(state, AFTER[0])
    exported = export.export(step, platforms=["cpu", "cuda"])(state, AFTER[0])
    assert "custom_call @game2048" not in exported.mlir_module()
    assert_same(export.deserialize(exported.serialize()).call(state, AFTER[0]), expected)
