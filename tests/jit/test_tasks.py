"""Settings for each game, chosen tiles, and what pgx's users expect."""

import io
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from games import assert_same, both_back_ends, keys_of, play, random_actions
from helpers import DATA, first_free_cell, random_positions
from numpy.testing import assert_equal
from test_games import assert_steps_as

import game2048
from game2048.jax import Game2048, encode, orient, slide

GAMES = 150
FOURS = np.concatenate([[0, 1, 2**-32], np.random.default_rng(0).random(GAMES - 3)]).astype("f4")
TARGETS = 2 ** np.random.default_rng(1).integers(3, 8, GAMES, np.int32)
KEYS, TASKS = keys_of(1, GAMES), {"four_probability": FOURS, "target": TARGETS}


@both_back_ends
def test_games_with_their_own_settings_and_tiles_are_the_batchs(backend):
    env, actions = Game2048(3, stop_at_target=True, backend=backend), random_actions(100, GAMES)

    def choosing(state, row):
        return env.step(state, row, outcomes=first_free_cell(slide(state.exponents, row)[0]))

    def declining(state, row):
        taken = 2 * slide(state.exponents, row)[0].reshape(GAMES, -1).argmax(1)
        return env.step(state, row, outcomes=jnp.where(row < 2, taken, 30 * row - 61))

    state = jax.jit(jax.vmap(env.init))(KEYS, **TASKS)
    for step, spawn in ((env.step, None), (choosing, first_free_cell), (declining, None)):
        envs = game2048.VecGame2048(
            GAMES, 3, stop_at_target=True, autoreset_mode="same_step", spawn=spawn
        )
        assert_equal(np.asarray(state.exponents), envs.reset(seed=1, options=TASKS)[0])
        states = jax.device_get(play(step, state, actions))
        assert_steps_as(envs, states, actions)
        assert states.terminated.sum() > GAMES


def test_known_settings_equal_traced_ones_and_those_of_the_environment():
    env = Game2048(3, stop_at_target=True)
    assert_same(env.init(KEYS, **TASKS), jax.jit(env.init)(KEYS, **TASKS))
    built = Game2048(3, rules={"four_probability": 0.3}, target=16, stop_at_target=True)
    states = env.init(KEYS, four_probability=0.3, target=16), built.init(KEYS, target=16)
    assert_same(*states)
    assert len(jax.tree.leaves(built.init(KEYS))) == 17


@pytest.mark.parametrize(
    ("given", "error", "cause"),
    [
        ({"four_probability": 1.5}, ValueError, "four_probability.*1.5"),
        ({"four_probability": jnp.full(GAMES, jnp.nan)}, ValueError, "four_probability"),
        ({"four_probability": FOURS[:3]}, ValueError, "one for each game"),
        ({"target": jnp.full(GAMES, 11)}, ValueError, "target.*11"),
        ({"target": 4}, ValueError, "target"),
        ({"target": 64.0}, TypeError, "target"),
    ],
)
def test_bad_settings_are_refused(given, error, cause):
    with pytest.raises(error, match=cause):
        Game2048(stop_at_target=True).init(KEYS, **given)


def test_combo_rules_refuse_outcomes():
    env = Game2048(rules="combo")
    with pytest.raises(ValueError, match="combo"):
        env.step(env.init(KEYS[0]), 0, outcomes=0)


def sample_state():
    return Game2048(2).init(KEYS[:3], four_probability=[0, 0.25, 1], target=[8, 16, 32])


def test_a_stored_state_with_settings_for_each_game_opens():
    assert_same(pickle.loads((DATA / "jax-state-v2.pickle").read_bytes()), sample_state())
    assert sample_state().__getstate__()["version"] == 2


def test_the_first_release_cannot_open_a_state_with_settings_for_each_game():
    """It reads no version, so the pickle must name something that it lacks."""

    class FirstRelease(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith("game2048") and name != "State":
                raise AttributeError(name)
            return super().find_class(module, name)

    plain, own = Game2048(2).init(KEYS[:3]), sample_state()
    assert_same(FirstRelease(io.BytesIO(pickle.dumps(plain))).load(), plain)
    with pytest.raises(AttributeError, match="settings_for_each_game"):
        FirstRelease(io.BytesIO(pickle.dumps(own))).load()
    assert_same(pickle.loads(pickle.dumps(own)), own)


def test_a_step_with_a_key_does_not_show_the_coming_tile():
    env, keys = Game2048(), jax.random.split(jax.random.key(5), GAMES)
    state = env.init(KEYS)
    actions = state.action_mask.argmax(-1)
    imagined = jax.jit(jax.vmap(env.step))(state, actions, keys)
    assert_same(imagined, env.step(env.clone(state, keys), actions))
    assert (imagined.exponents == env.step(state, actions).exponents).all((1, 2)).mean() < 0.2


@pytest.mark.parametrize("implementation", ["rbg", "unsafe_rbg"])
def test_keys_of_other_generators_give_distinct_games(implementation):
    env, keys = Game2048(8), jax.random.split(jax.random.key(0, impl=implementation), 100)
    boards = env.init(keys).exponents
    assert len(np.unique(boards, axis=0)) > 90
    with jax.default_prng_impl(implementation):
        assert (jax.vmap(env.init)(jax.random.key_data(keys)).exponents == boards).all()


def test_a_loop_in_the_style_of_pgx():
    env = Game2048(obs="onehot", illegal="terminate", illegal_reward=-1, autoreset_mode="disabled")
    state = jax.vmap(env.init)(KEYS)
    assert (env.num_actions, env.observation_shape) == (4, env.observe(state).shape[1:])
    assert state.replace(score=state.score + 4).score.sum() == 4 * GAMES
    step = jax.jit(jax.vmap(env.step))
    for key in jax.random.split(jax.random.key(0), 400):
        key, for_tiles = jax.random.split(key)
        actions = jax.random.categorical(key, jnp.log(state.action_mask))
        state = step(state, actions, jax.random.split(for_tiles, GAMES))
    assert state.terminated.all()
    assert 950 < state.score.mean() < 1250


@pytest.mark.parametrize("size", [4, 3, (2, 5)], ids=str)
def test_orient_and_encode_equal_the_array_functions(size):
    boards = np.concatenate([random_positions(60, size, highest=top) for top in (1, 2, 20)])
    boards, chosen = boards.reshape(3, 60, *boards.shape[1:]), random_actions(3, 60)
    for symmetry in (None, 3, chosen + 4 * (size != (2, 5))):
        assert_equal(
            jax.device_get(jax.jit(orient)(boards, symmetry)), game2048.orient(boards, symmetry)
        )
    for arguments in (("onehot",), ("values", True), ("exponents", False, "float32")):
        assert_equal(np.asarray(encode(boards, *arguments)), game2048.encode(boards, *arguments))
    with pytest.raises(ValueError, match="symmetry"):
        orient(boards, 8)
