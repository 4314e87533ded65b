"""Moves and new tiles, where other 2048 environments have gone wrong."""

import numpy as np
import pytest
from helpers import assert_chi_square_fits, board_of, play, started, values_of
from numpy.testing import assert_equal

import game2048
from game2048 import Action, Game2048, VecGame2048


@pytest.mark.parametrize(
    "board",
    [
        board_of([0, 8, 8], [16, 0, 0, 32]),
        [[8, 8, 16, 16], [32, 64, 64, 8], [8, 16, 32, 64], [16, 16, 16, 16]],
    ],
    ids=["sparse", "full"],
)
def test_new_tiles_are_uniform_over_the_cells_empty_after_merging(board):
    envs = VecGame2048(100_000)
    start, _ = envs.reset(seed=0, options={"board": board})
    after, _ = game2048.slide(start[0], Action.LEFT)
    new = envs.step(np.full(envs.num_envs, Action.LEFT))[0] - after
    assert (np.count_nonzero(new, axis=(1, 2)) == 1).all()
    assert not new[:, after > 0].any()
    counts = np.stack([(new[:, after == 0] == tile).sum(0) for tile in (1, 2)], axis=1)
    assert_chi_square_fits(counts, np.array([0.9, 0.1]) * envs.num_envs / len(counts))


@pytest.mark.parametrize("size", [4, 3, (2, 6)])
@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_masks_sums_and_illegal_moves(size, mode):
    envs = VecGame2048(300, size, autoreset_mode=mode)
    obs, info = envs.reset(seed=0)
    restarting = np.zeros(300, bool)
    for actions in np.random.default_rng(0).integers(4, size=(300, 300)):
        changes = (game2048.afterstates(obs)[0] != obs[:, None]).any((2, 3))
        assert_equal(info["action_mask"], changes)
        assert_equal(envs.action_masks(), changes)
        before, legal = obs, changes[np.arange(300), actions]
        obs, _, terminated, _, info = envs.step(actions)
        moved = info.get("final_obs", obs)
        added = values_of(moved).sum((1, 2)) - values_of(before).sum((1, 2))
        assert np.isin(added[legal & ~restarting], (2, 4)).all()
        assert_equal(moved[~legal & ~restarting], before[~legal & ~restarting])
        assert_equal(info.get("final_info", info)["illegal"], ~legal & ~restarting)
        restarting = terminated & (mode == "next_step")


def test_an_illegal_move_changes_nothing_not_even_the_stream():
    env, other = (started(board_of([2, 4]), illegal_reward=-1) for _ in range(2))
    obs, reward, terminated, truncated, info = env.step(Action.UP)
    assert (reward, terminated, truncated, info["illegal"]) == (-1, False, False, True)
    assert_equal(obs, other.observation())
    assert_equal(play(env, 100), play(other, 100))


def test_always_left_ends():
    env = Game2048()
    env.reset(seed=0)
    steps = [env.step(Action.LEFT) for _ in range(1000) if not env.done]
    assert steps[-1][2:4] == (False, True)
    assert len(steps) == env.moves + 100


def test_a_legal_game_of_100_000_moves_is_not_cut_off():
    env = Game2048(10)
    env.reset(seed=0)
    for move in range(100_000):
        legal = env.legal_actions()
        assert env.step(legal[move % len(legal)])[2:4] == (False, False)
    assert env.moves == 100_000


@pytest.mark.parametrize("tile", [32768, 65536])
@pytest.mark.parametrize("obs", ["exponents", "onehot", "values"])
def test_the_largest_tiles_merge_encode_save_and_draw(tile, obs):
    env = started(board_of([tile, tile]), obs=obs, render_mode="ansi")
    observation, reward, _, _, info = env.step(Action.LEFT)
    assert reward == info["max_tile"] == env.board[0, 0] == 2 * tile
    assert observation in env.observation_space
    assert_equal(values_of(game2048.decode(observation, obs)), env.board)
    assert f"| {2 * tile} |" in Game2048.from_json(env.to_json()).render()
