"""`game2048.sb3`, against `DummyVecEnv` and under the real algorithms."""

import functools
import pickle

import numpy as np
import pytest
from helpers import DATA, DEAD, board_of
from moviepy import VideoFileClip
from numpy.testing import assert_equal
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback, EvalCallback
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.utils import set_random_seed
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecNormalize,
    VecVideoRecorder,
)

import game2048
from game2048 import Game2048, Match3, game_seeds
from game2048.sb3 import make_vec_env

FLAT = {"size": 3, "obs": "onehot", "flatten": True, "dtype": "float32"}


def seeded_pair(count, theirs=DummyVecEnv, game="2048", **arguments):
    native = make_vec_env(count, game, **arguments)
    single = {"2048": Game2048, "match3": Match3}[game]
    other = theirs([lambda: Monitor(single(**arguments))] * count)
    other._seeds = list(native.seed(5))
    assert other._seeds == game_seeds(5, count)
    return native, other


def assert_same_steps(native, other, steps):
    assert_equal(native.reset(), other.reset())
    ends = 0
    for actions in np.random.default_rng(0).integers(
        native.action_space.n, size=(steps, native.num_envs)
    ):
        assert_equal(list(native.reset_infos), list(other.reset_infos))
        assert_equal(get_action_masks(native), get_action_masks(other))
        got, expected = native.step(actions), other.step(actions)
        for info in (*got[3], *expected[3]):
            info.get("episode", {}).pop("t", None)
        assert_equal((*got[:3], list(got[3])), (*expected[:3], list(expected[3])))
        assert [list(map(type, i.values())) for i in got[3]] == [
            [type(i[key]) for key in ours] for i, ours in zip(expected[3], got[3], strict=True)
        ]
        assert got[1].flags.writeable
        ends += got[2].sum()
    return ends


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {**FLAT, "max_episode_steps": 30, "illegal_reward": -0.5},
        {"size": 2, "mask_in_obs": True, "max_illegal": 2, "reward": "log2"},
        {"size": 3, "rules": "combo"},
        {"game": "match3", "size": 5, "max_moves": 5, "obs": "onehot"},
        {"game": "match3", "size": (4, 5), "gravity": True, "max_illegal": 20},
    ],
)
def test_equals_dummy_vec_env(arguments):
    native, dummy = seeded_pair(5, **arguments)
    assert (native.observation_space, native.action_space) == (
        dummy.observation_space,
        dummy.action_space,
    )
    assert assert_same_steps(native, dummy, 300) > 5
    # The seeds are used up: this reset starts the next episodes.
    assert_same_steps(native, dummy, 5)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_single_games_in_subprocesses(method):
    native, theirs = seeded_pair(2, functools.partial(SubprocVecEnv, start_method=method), size=2)
    try:
        assert_equal(native.reset(), theirs.reset())
        for actions in np.random.default_rng(0).integers(4, size=(100, 2)):
            assert_equal(get_action_masks(native), get_action_masks(theirs))
            assert_equal(native.step(actions)[:3], theirs.step(actions)[:3])
    finally:
        theirs.close()


@pytest.mark.parametrize(
    "options",
    [
        {"board": board_of([64])},
        [{"board": board_of([8]), "score": 4}, {}, {"exponents": board_of([5])}],
    ],
)
def test_options_are_used_up_by_the_next_reset(options):
    native, dummy = seeded_pair(3)
    native.set_options(options), dummy.set_options(options)
    assert_same_steps(native, dummy, 20)
    assert_same_steps(native, dummy, 20)


def test_a_refused_reset_changes_no_game():
    envs = make_vec_env(2)
    boards = envs.get_attr("board")
    envs.set_options([{}, {"board": DEAD}])
    with pytest.raises(ValueError, match="no legal move"):
        envs.reset()
    assert_equal(envs.get_attr("board"), boards)


def test_attributes_and_methods():
    native, dummy = seeded_pair(3, render_mode="ansi")
    assert_same_steps(native, dummy, 10)
    assert native.get_attr("score", [2, 0]) == dummy.get_attr("score", [2, 0])
    assert native.env_method("render", indices=1) == dummy.env_method("render", indices=1)
    assert (native.has_attr("action_masks"), native.has_attr("nothing")) == (True, False)
    native.set_attr("note", 1)
    native.set_attr("note", 2, indices=1)
    assert native.get_attr("note") == [1, 2, 1]
    with pytest.raises(AttributeError, match="score"):
        native.set_attr("score", 0)
    native.env_method("set_start_boards", board_of([64]), 1.0)
    assert (native.reset().max((1, 2)) == 6).all()


def test_set_wrapper_attr_is_kept():
    for envs in seeded_pair(3):
        envs.env_method("set_wrapper_attr", "level", 1)
        envs.env_method("set_wrapper_attr", "level", 2, indices=[2])
        envs.set_attr("level", [3], indices=0)
        envs.reset()
        envs.step(np.zeros(3, int))
        assert envs.get_attr("level") == [[3], 1, 2]
        assert envs.env_method("get_wrapper_attr", "level") == [[3], 1, 2]


def test_pickles_keep_attributes():
    envs = make_vec_env(2)
    envs.set_attr("level", 1)
    envs.set_attr("level", 2, indices=1)
    for saved in (pickle.dumps(envs), (DATA / "sb3-v1.pickle").read_bytes()):
        loaded = pickle.loads(saved)
        assert loaded.get_attr("level") == [1, 2]
        assert loaded.metadata == envs.metadata


def test_no_seed_draws_one_from_numpy():
    def first_boards(global_seed):
        set_random_seed(global_seed)
        envs = make_vec_env(8)
        envs.seed()
        return envs.reset().tolist()

    assert first_boards(0) == first_boards(0) != first_boards(1)


@pytest.mark.parametrize("game", ["2048", "match3"])
def test_pictures(game):
    native, dummy = seeded_pair(3, game=game, render_mode="rgb_array")
    assert_same_steps(native, dummy, 5)
    assert_equal(native.get_images(), dummy.get_images())
    assert_equal(native.render(), dummy.render())
    assert native.metadata["render_fps"] == dummy.metadata["render_fps"]


def test_pictures_need_their_render_mode():
    with pytest.warns(UserWarning, match="rgb_array"):
        assert make_vec_env(2, render_mode="ansi").get_images() == [None, None]


def test_a_video(tmp_path):
    envs = make_vec_env(2, render_mode="rgb_array")
    envs.seed(0)
    envs = VecVideoRecorder(envs, str(tmp_path), lambda step: step == 0, video_length=7)
    envs.reset()
    for step in range(7):
        envs.step(np.full(2, step % 4))
    envs.close()
    with VideoFileClip(envs.video_path) as video:
        assert (video.fps, video.duration) == (4, 2)
        assert np.abs(video.get_frame(1.75) - envs.render().astype(int)).mean() < 4


@pytest.mark.parametrize(
    ("arguments", "error"),
    [({"game": "chess"}, ValueError), ({"copy": False}, TypeError), ({"seed": 0}, TypeError)],
)
def test_bad_arguments(arguments, error):
    with pytest.raises(error, match=next(iter(arguments))):
        make_vec_env(2, **arguments)


class Episodes(BaseCallback):
    def __init__(self):
        super().__init__()
        self.finished, self.illegal = [], 0

    def _on_step(self):
        self.illegal += sum(info["illegal"] for info in self.locals["infos"])
        self.finished += [info for info in self.locals["infos"] if "episode" in info]
        return True


@pytest.mark.parametrize(
    ("algorithm", "evaluation", "arguments"),
    [
        (MaskablePPO, MaskableEvalCallback, {"n_steps": 64, "n_epochs": 1}),
        (PPO, EvalCallback, {"n_steps": 64, "n_epochs": 1}),
        (DQN, EvalCallback, {"buffer_size": 4096, "learning_starts": 256}),
    ],
)
def test_training(algorithm, evaluation, arguments, tmp_path, recwarn):
    model = algorithm("MlpPolicy", make_vec_env(8, **FLAT, max_illegal=10), seed=0, **arguments)
    episodes = Episodes()
    evaluated = evaluation(
        make_vec_env(4, **FLAT), eval_freq=128, log_path=str(tmp_path), verbose=0
    )
    model.learn(2048, callback=[episodes, evaluated])

    assert not [
        each
        for each in recwarn
        if "Monitor" in str(each.message) or "same type" in str(each.message)
    ]
    assert len(episodes.finished) > 10
    assert (episodes.illegal == 0) == (algorithm is MaskablePPO)
    for info in episodes.finished:
        assert info["episode"]["r"] == info["score"]
        final = game2048.decode(info["terminal_observation"], "onehot", 3)
        assert game2048.legal_moves(final).any() == info["TimeLimit.truncated"]
    logged = [episode["r"] for episode in model.ep_info_buffer]
    assert logged == [info["score"] for info in episodes.finished][-100:]
    assert np.load(tmp_path / "evaluations.npz")["results"].shape == (2, 5)


def test_dqn_stores_no_transition_across_episodes():
    envs = make_vec_env(4, **FLAT, max_episode_steps=30)
    buffer = (
        DQN("MlpPolicy", envs, buffer_size=2000, learning_starts=2000, seed=0)
        .learn(2000)
        .replay_buffer
    )
    before, after = (
        game2048.decode(each, "onehot", 3)
        for each in (buffer.observations, buffer.next_observations)
    )
    slid, points = game2048.slide(before, buffer.actions[..., 0])
    assert ((slid != after).sum((2, 3)) == (slid != before).any((2, 3))).all()
    assert_equal(buffer.rewards, points)
    assert_equal(buffer.dones > buffer.timeouts, ~game2048.legal_moves(after).any(2))
    assert 0 < buffer.timeouts.sum() < buffer.dones.sum()


def test_a_wrapper_keeps_masks_and_episode_rewards():
    envs = VecNormalize(make_vec_env(4, **FLAT), norm_obs=False)
    episodes = Episodes()
    model = MaskablePPO("MlpPolicy", envs, n_steps=64, n_epochs=1, seed=0).learn(512, episodes)
    assert episodes.illegal == 0
    assert {info["episode"]["r"] - info["score"] for info in episodes.finished} == {0}
    env = Game2048(**FLAT)
    action, _ = model.predict(env.observation(), action_masks=env.action_masks())
    assert not env.step(action)[4]["illegal"]
