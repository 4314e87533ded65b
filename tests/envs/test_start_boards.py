"""Curricula with weights, and the index of an episode's board."""

import pickle

import numpy as np
import pytest
from helpers import DATA, DEAD, assert_chi_square_fits, board_of, exponents_of
from numpy.testing import assert_equal

from game2048 import Game2048, Match3, VecGame2048, game_seeds

BOARDS = np.array([board_of([32 << index, 2]) for index in range(4)])


def sample_weighted():
    env = Game2048(record=True)
    env.set_start_boards(BOARDS, weights=[0, 1, 2.5, 4])
    env.reset(seed=3)
    env.step(2)
    return env


def test_boards_come_by_their_weights_and_say_which_they_are():
    envs = VecGame2048(8000)
    envs.set_start_boards(exponents_of(BOARDS), 0.5, weights=[1, 0, 2, 5], encoding="exponents")
    envs.reset(seed=0)
    indices = envs.start_board_index
    counts = np.bincount(indices + 1)
    assert counts[2] == 0
    assert_chi_square_fits(counts[[0, 1, 3, 4]], [4000, 500, 1000, 2500])
    assert_equal(envs.from_start_board, indices >= 0)
    assert_equal(envs.boards[indices >= 0], BOARDS[indices[indices >= 0]])

    twin = pickle.loads(pickle.dumps(envs))
    assert_equal(twin.start_board_index, indices)
    assert_equal(twin.reset()[0], envs.reset()[0])
    assert_equal(twin.get_attr("start_board_index"), envs.start_board_index)


def test_equal_weights_change_no_game_and_a_single_game_agrees():
    envs, env = VecGame2048(50), Game2048()
    envs.set_start_boards(BOARDS, 0.7)
    env.set_start_boards(BOARDS, 0.7, weights=np.ones(4))
    envs.reset(seed=1)
    for seed, index in zip(game_seeds(1, 50), envs.start_board_index, strict=True):
        env.reset(seed=seed)
        assert env.start_board_index == index
    env.reset(options={"board": BOARDS[0]})
    assert env.start_board_index == Match3().start_board_index == -1


def test_a_save_with_weights_opens_whole():
    loaded, made = Game2048.from_json((DATA / "weighted-v1.json").read_bytes()), sample_weighted()
    assert loaded.start_board_index == made.start_board_index > 0
    assert_equal([loaded.reset() for _ in range(20)], [made.reset() for _ in range(20)])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"weights": [1, 2]}, "one for each of the 4 boards"),
        ({"weights": [1, -1, 1, 1]}, r"weights\[1\]"),
        ({"weights": [1, 1, np.nan, 1]}, r"weights\[2\]"),
        ({"weights": [0] * 4}, "sum of weights"),
        ({"weights": np.ones((2, 2))}, "weights must"),
        ({"weights": "heavy"}, "weights must"),
        ({"encoding": "onehot"}, "encoding must be"),
        ({"encoding": "exponents"}, "not its value"),
        ({"boards": [BOARDS[0], DEAD]}, r"boards\[1\]: the board has no legal move"),
    ],
)
def test_bad_arguments_change_nothing(arguments, cause):
    saved = (env := sample_weighted()).to_json()
    with pytest.raises((ValueError, TypeError), match=cause):
        env.set_start_boards(**{"boards": BOARDS} | arguments)
    assert env.to_json() == saved
