"""Both back ends play the games of the NumPy environments."""

import jax
import numpy as np
import pytest
from games import assert_same, both_back_ends, keys_of, play, random_actions
from helpers import DEAD, exponents_of, random_positions

import game2048
from game2048.jax import Game2048
from game2048.jax._float64 import sum_entries

MIXED = {"start_tiles": 5, "four_probability": 1.0, "chain_merges": True, "combo": 2}
SETTINGS = {
    "classic": {},
    "coinflip": {"rules": "coinflip", "size": 3, "reward": "log2", "illegal_reward": -0.1},
    "chain": {"rules": "chain", "size": (2, 5), "reward": [0, 0, 0.1, 0.2, -0.3, 1e-3]},
    "combo": {"rules": "combo", "max_illegal": 3, "max_episode_steps": 260},
    "mixed": {"rules": MIXED, "size": 5, "target": 64, "stop_at_target": True},
    "strict": {"size": (3, 2), "illegal": "terminate", "reward": "survival", "max_illegal": None},
    "long": {"size": (2, 16), "max_episode_steps": 120},
}


def assert_steps_as(envs, states, actions):
    for step, row in enumerate(actions):
        obs, rewards, terminated, truncated, info = envs.step(row)
        state, ended = (
            jax.tree.map(lambda field, step=step: field[step], states),
            terminated | truncated,
        )
        expected = {
            "exponents": obs,
            "action_mask": info["action_mask"],
            "reward": rewards,
            "terminated": terminated,
            "truncated": truncated,
            "illegal": np.where(ended, info["final_info"]["illegal"], info["illegal"]),
            "score": info["score"].astype(np.int32),
            "final_exponents": np.where(ended[:, None, None], info["final_obs"], obs),
            "final_score": np.where(ended, info["final_info"]["score"], info["score"]).astype("i4"),
        }
        for name, values in expected.items():
            assert np.array_equal(getattr(state, name), values), (name, step)


@both_back_ends
@pytest.mark.parametrize("name", SETTINGS)
def test_the_games_are_those_of_the_vectorized_environment(name, backend):
    games, actions = 150, random_actions(300, 150)
    envs = game2048.VecGame2048(games, autoreset_mode="same_step", **SETTINGS[name])
    env = Game2048(backend=backend, **SETTINGS[name])
    state, (obs, info) = env.init(keys_of(1, games)), envs.reset(seed=1)
    assert np.array_equal(state.exponents, obs)
    assert np.array_equal(state.action_mask, info["action_mask"])

    states = jax.device_get(play(env.step, state, actions))
    assert_steps_as(envs, states, actions)
    assert (states.terminated | states.truncated).sum() >= games


@both_back_ends
def test_start_positions_with_huge_tiles_pay_the_same_rewards(backend):
    boards = random_positions(64, 7, highest=3)
    boards = np.where(boards, boards + np.arange(64)[:, None, None] % 38, 0)
    envs = game2048.VecGame2048(64, 7, autoreset_mode="same_step")
    envs.reset(seed=2, options={"exponents": boards})
    env, actions = Game2048(7, backend=backend), random_actions(8, 64)
    states = jax.device_get(play(env.step, env.init(keys_of(2, 64), boards), actions))
    assert_steps_as(envs, states, actions)
    assert states.reward.max() > 2**40


def test_a_tables_entries_add_up_as_doubles():
    rng = np.random.default_rng(0)
    table = [0.1, 0.2, -0.3, 1, -1, 2**-24, 2**-53, 1 + 2**-52, 2**-77, 3e38, -3e38, 0]
    table += list(rng.normal(size=12) * 10.0 ** rng.integers(-20, 20, 12))
    indices = rng.integers(len(table), size=(5, 200_000), dtype=np.uint8)
    counted = rng.random(indices.shape) < 0.8
    with np.errstate(over="ignore"):
        expected = sum(np.array(table)[indices] * counted).astype(np.float32)
    sums = jax.jit(sum_entries, static_argnums=0)(tuple(table), indices, counted)
    np.testing.assert_array_equal(sums, expected, strict=True)


@both_back_ends
def test_a_key_is_a_seed_and_a_clone_takes_a_new_one(backend):
    env, single = Game2048(2, backend=backend), game2048.Game2048(2)
    state, _ = env.init(jax.random.key(7)), single.reset(seed=7)
    assert_same(env.init(jax.random.PRNGKey(7)), state)
    episodes = 0
    for step, action in enumerate(random_actions(200).tolist()):
        if step == 100:
            state, single = env.clone(state, np.uint32([5, 9])), single.clone(5 * 2**32 + 9)
        state, (obs, *_) = env.step(state, action), single.step(action)
        if single.done:
            (obs, _), episodes = single.reset(), episodes + 1
        assert np.array_equal(state.exponents, obs)
    assert episodes > 5


@both_back_ends
def test_without_autoreset_a_finished_game_stays_as_it_is(backend):
    arguments = {"size": 2, "illegal_reward": -1, "max_episode_steps": 12, "backend": backend}
    env, restarting = Game2048(autoreset_mode="disabled", **arguments), Game2048(**arguments)
    state, actions = env.init(keys_of(3, 40)), random_actions(20, 40)
    states = jax.device_get(play(env.step, state, actions))
    expected = jax.device_get(play(restarting.step, state, actions))

    assert states.terminated.any()
    assert states.truncated.any()
    for game, end in enumerate((states.terminated | states.truncated).argmax(0)):
        for name in ("reward", "terminated", "truncated", "illegal", "final_exponents"):
            until_end = np.s_[: end + 1, game]
            assert np.array_equal(vars(states)[name][until_end], vars(expected)[name][until_end])
        assert np.array_equal(states.exponents[:, game], states.final_exponents[:, game])
        for (path,), field in jax.tree.leaves_with_path(states):
            name = path.name
            assert (field[end + 1 :, game] == (0 if name == "reward" else field[end, game])).all()


@both_back_ends
def test_an_action_out_of_range_is_an_illegal_move(backend):
    env = Game2048(illegal_reward=-2, backend=backend)
    board = [[0] * 4, [0, 1, 0, 0], [0] * 4, [0] * 4]
    state = env.init(keys_of(0, 6), board)
    for actions in (
        np.array([-1, 4, 256, -256, 2**32, 2**63 - 1]),
        jax.numpy.array([-1, 4, 256, -256, 2**31 - 1, -(2**31)]),
    ):
        after = env.step(state, actions)
        assert after.illegal.all()
        assert after.action_mask.all()
        assert (after.reward == -2).all()
        assert np.array_equal(after.exponents, state.exponents)
        assert np.array_equal(*(env.step(each, [0] * 6).exponents for each in (state, after)))


@both_back_ends
def test_a_start_position_with_no_move_is_terminated(backend):
    env = Game2048(backend=backend)
    state = env.init(keys_of(0, 6), exponents_of(DEAD))
    assert state.terminated.all()
    assert not state.action_mask.any()
    after = env.step(state, [0] * 6)
    assert after.terminated.all()
    assert (np.count_nonzero(after.exponents, axis=(1, 2)) == 2).all()


@pytest.mark.parametrize("obs", ["exponents", "onehot", "values"])
@pytest.mark.parametrize(("flatten", "dtype"), [(False, None), (True, "float32")])
def test_observations_are_those_of_encode(obs, flatten, dtype):
    boards = random_positions(6, (3, 4), highest=48 if dtype else 30).reshape(2, 3, 3, 4)
    env = Game2048((3, 4), obs=obs, flatten=flatten, dtype=dtype)
    observed = env.observe(env.init(keys_of(0, 6).reshape(2, 3, 2), boards))
    expected = game2048.encode(boards, obs, flatten, dtype)
    assert np.array_equal(observed, expected)
    assert observed.dtype == (np.int32 if expected.dtype == np.int64 else expected.dtype)
