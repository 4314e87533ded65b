"""The games that a seed gives. The golden values here may never change."""

import contextlib
import copy
import hashlib
import pickle

import gymnasium
import numpy as np
import pytest
from helpers import assert_chi_square_fits, board_of, play
from numpy.testing import assert_equal

import game2048
from game2048 import Game2048, Match3, Rules, VecGame2048, VecMatch3, game_seeds


def digest(*arrays):
    data = b"".join(np.asarray(array, "<i8").tobytes() for array in arrays)
    return hashlib.sha256(data).hexdigest()[:16]


def batch_digest(size, rules="classic", start_board=None):
    envs = VecGame2048(45, size, rules=rules)
    envs.set_start_boards(start_board, 0.3)
    return play_digest(envs)


def play_digest(envs):
    arrays = [envs.reset(seed=2048)[0]]
    for step in range(400):
        # Not NumPy's generator, whose stream may change; every third move may be illegal.
        actions = envs.sample_actions() if step % 3 else (np.arange(45) + step) % 4
        arrays += envs.step(actions)[:4]
    return digest(*arrays)


def golden_digests():
    env = Game2048()
    env.reset(seed=2**64 - 1)
    return {
        "2x2": batch_digest(2),
        "3x3": batch_digest(3),
        "4x4": batch_digest(4),
        "5x5": batch_digest(5),
        "3x7": batch_digest((3, 7)),
        "16x16": batch_digest(16),
        "rules": batch_digest(4, Rules(start_tiles=7, four_probability=0.37)),
        **{rules: batch_digest(4, rules) for rules in ("coinflip", "chain", "combo")},
        "every field": batch_digest((3, 5), Rules(3, 0.2, True, 2, True)),
        "match3": play_digest(VecMatch3(45)),
        "match3, gravity": play_digest(VecMatch3(45, gravity=True)),
        "match3, 3x3": play_digest(VecMatch3(45, 3, kinds=8)),
        "match3, 3x4, gravity": play_digest(VecMatch3(45, (3, 4), kinds=8, gravity=True)),
        "match3, 16x16, gravity": play_digest(VecMatch3(45, 16, kinds=3, gravity=True)),
        "curriculum": batch_digest(4, start_board=[board_of([64]), board_of([8, 8])]),
        "clone": digest(*(env.clone(seed).step(a)[0] for seed in range(20) for a in range(4))),
        "spawn": digest(game2048.spawn(np.zeros((70, 4, 4), int), 9)),
    }


GOLDEN = {
    "2x2": "6c5f39530b058f5e",
    "3x3": "62a9b23ee93470fb",
    "4x4": "a540cfcc1e56625d",
    "5x5": "03da114dacf33891",
    "3x7": "6cf189ddc9fe4ae5",
    "16x16": "1b2add24a464e09a",
    "rules": "f110271c08edd586",
    "coinflip": "d511f10fedaa773d",
    "chain": "840b01cb34665c99",
    "combo": "7f0174fd217ae1b5",
    "every field": "17873f3787787f8d",
    "match3": "63bb81bd51791396",
    "match3, gravity": "f7400671862435bd",
    "match3, 3x3": "7f129b4a88d84d93",
    "match3, 3x4, gravity": "796e6d7db523e092",
    "match3, 16x16, gravity": "e2dc8d939e5e1989",
    "curriculum": "29fd5927dfe76772",
    "clone": "b74c98496a0b3048",
    "spawn": "e43fb9ec80a83312",
}


def test_golden_games():
    assert golden_digests() == GOLDEN
    assert game_seeds(0, 2) == [9260111509593155096, 5254945916185812047]
    env = Game2048()
    env.reset(seed=0)
    assert env.board.tolist() == [[0, 0, 0, 0], [0, 0, 0, 0], [0, 2, 2, 0], [0, 0, 0, 0]]
    for move in range(100):
        env.step(move % 4)
    assert (env.board.tolist(), env.score) == (
        [[2, 4, 0, 2], [4, 8, 0, 0], [2, 16, 128, 2], [2, 32, 4, 8]],
        968,
    )


def test_an_episode_does_not_depend_on_earlier_play():
    env, idle = Game2048(8), Game2048(8)
    env.reset(seed=1), idle.reset(seed=1)
    play(env, 40)
    assert_equal(env.reset(), idle.reset())
    assert_equal(play(env, 40), play(idle, 40))


def test_neighbouring_batches_share_no_game():
    seeds = [seed for run in range(10) for seed in game_seeds(run, 1000)]
    assert len(set(seeds)) == len(seeds)
    assert game_seeds(3, 10) == game_seeds(3, 1000)[:10]


@pytest.mark.parametrize("neighbours", ["seeds", "episodes", "draws"])
def test_neighbours_are_independent(neighbours):
    count = 100_000
    if neighbours == "draws":
        boards = game2048.spawn(np.zeros((count, 4, 4), int), 0)
    else:
        envs = VecGame2048(count // 2, rules=Rules(start_tiles=1))
        first, _ = envs.reset(seed=range(0, count, 2))
        second, _ = envs.reset(seed=range(1, count, 2) if neighbours == "seeds" else None)
        boards = np.stack([first, second], axis=1)
    cells = boards.reshape(-1, 2, 16).argmax(2)
    assert_chi_square_fits(np.bincount(cells @ (16, 1), minlength=256), len(cells) / 256)


@pytest.mark.parametrize(
    "copied",
    [copy.copy, lambda env: pickle.loads(pickle.dumps(env))],
    ids=["copy", "pickle"],
)
@pytest.mark.parametrize("make", [Match3, lambda: VecMatch3(2)], ids=["single", "batch"])
def test_only_a_seed_makes_copies_play_the_same_games(make, copied):
    def starts(env):
        return len({copied(env).reset()[0].tobytes() for _ in range(3)})

    env = make()
    assert starts(env) == 3
    env.reset()
    assert starts(env) == 1


def test_workers_that_share_an_unseeded_env_play_their_own_games():
    env = Match3()
    with contextlib.closing(gymnasium.vector.AsyncVectorEnv([lambda: env] * 3)) as envs:
        assert len({board.tobytes() for board in envs.reset()[0]}) == 3


def test_a_batch_that_was_only_stepped_draws_its_seeds_at_its_first_reset():
    envs = VecMatch3(2, max_moves=1, autoreset_mode="same_step")
    envs.step(envs.sample_actions())
    assert len({copy.copy(envs).reset()[0].tobytes() for _ in range(3)}) == 3


@pytest.mark.parametrize("seed", [0, None])
def test_games_and_episodes_start_differently(seed):
    envs = VecGame2048(200, 8)
    starts = np.concatenate([envs.reset(seed=seed)[0], envs.reset()[0], VecGame2048(200, 8).boards])
    assert len(np.unique(starts, axis=0)) > 450
    assert len({Game2048(8).board.tobytes() for _ in range(50)}) > 40
