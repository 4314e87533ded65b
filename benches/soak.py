"""A long run of one batch, with every step held against plain NumPy.

python benches/soak.py [STEPS]   # a billion by default
"""

import math
import sys
from typing import NamedTuple

import numpy as np
import psutil
from numpy.typing import NDArray

import game2048

GAMES = 4096
VALUES = np.append(0, 2 ** np.arange(1, 19)).astype(np.int32)
# The points that it takes to make each tile from 2s.
WORTHS = VALUES * (np.arange(19, dtype=np.int32) - 1)
# Random play alone never merges large tiles.
LATE_GAME = [[32768, 32768, 4096, 4096], [2048, 2048, 512, 512], [0] * 4, [0] * 4]


class Result(NamedTuple):
    steps: int
    episodes: int
    four_share: float
    chi_square: float
    freedom: int
    growth: int


def by_cell(exponents: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """With the games on the last axis, where NumPy's loops are long."""
    return np.ascontiguousarray(exponents.reshape(GAMES, 16).T)


def legal_moves(cells: NDArray[np.uint8]) -> NDArray[np.bool_]:
    grid = cells.reshape(4, 4, GAMES)
    up, down, left, right = grid[:-1], grid[1:], grid[:, :-1], grid[:, 1:]
    pairs = ((down, up), (left, right), (up, down), (right, left))
    return np.stack(
        [((tile > 0) & ((to == 0) | (to == tile))).any((0, 1)) for tile, to in pairs], 1
    )


def resident_bytes() -> int:
    return psutil.Process().memory_info().rss


def soak(steps: int) -> Result:
    envs, rng = game2048.VecGame2048(GAMES, max_illegal=None), np.random.default_rng(0)
    envs.set_start_boards(LATE_GAME, 0.1)
    obs, info = envs.reset(seed=0)
    # The tiles' worth that no move was paid for: the first board's, and 4 for each new 4.
    unpaid = WORTHS[by_cell(obs)].sum(0)
    # By the number of empty cells, the new tile's rank among them, and whether it is a 4.
    spawns = np.zeros((16, 16, 2), np.int64)
    restarting, episodes, games = np.zeros(GAMES, bool), 0, np.arange(GAMES)
    rounds = math.ceil(steps / GAMES)
    for round_ in range(rounds):
        if round_ == rounds // 100:
            memory = resident_bytes()
        actions = rng.integers(4, size=GAMES)
        moving = (info["action_mask"][games, actions] == 1) & ~restarting
        slid, scores = by_cell(game2048.slide(obs, actions)[0]), info["score"]
        obs, rewards, terminated, truncated, info = envs.step(actions)
        cells = by_cell(obs)

        mask = legal_moves(cells)
        assert (info["action_mask"] == mask).all()
        assert (terminated == (mask.view(np.uint32)[:, 0] == 0)).all()
        assert not truncated.any()
        assert (info["illegal"] == ~(moving | restarting)).all()
        assert (info["max_tile"] == VALUES[cells.max(0)]).all()

        is_new, empty = cells != slid, slid == 0
        assert (is_new.sum(0, np.uint8) == moving)[~restarting].all()
        assert not (is_new & ~empty).any(0)[moving].any()
        tiles = (cells * is_new).max(0)[moving]
        ranks = np.zeros(GAMES, np.uint8)
        passed = np.zeros(GAMES, np.uint8)
        for cell in range(16):
            ranks += passed * is_new[cell]
            passed += empty[cell]
        assert ((tiles == 1) | (tiles == 2)).all()
        kinds = passed[moving].astype(int) * 32 + ranks[moving] * 2 + tiles - 1
        spawns += np.bincount(kinds, minlength=spawns.size).reshape(spawns.shape)

        worth = WORTHS.take(cells).sum(0)
        unpaid[moving] += 4 * (tiles == 2)
        unpaid[restarting] = worth[restarting]
        assert (info["score"] == worth - unpaid).all()
        assert (rewards == (info["score"] - scores) * ~restarting).all()
        restarting, episodes = terminated, episodes + terminated.sum()

    growth = resident_bytes() - memory
    seen = [spawns[count, :count] for count in range(1, 16) if spawns[count].sum() > 1000]
    expected = [np.array([0.9, 0.1]) * each.sum() / len(each) for each in seen]
    chi_square = sum(
        ((each - mean) ** 2 / mean).sum() for each, mean in zip(seen, expected, strict=True)
    )
    freedom = sum(each.size - 1 for each in seen)
    assert abs(chi_square - freedom) < 5 * math.sqrt(2 * freedom)
    return Result(
        rounds * GAMES,
        int(episodes),
        float(spawns[..., 1].sum() / spawns.sum()),
        float(chi_square),
        freedom,
        growth,
    )


if __name__ == "__main__":
    result = soak(int(float(sys.argv[1])) if sys.argv[1:] else 10**9)
    print(f"{result.steps:,} steps in {result.episodes:,} episodes, and every invariant held")
    print(f"{result.four_share:.5%} of the new tiles were 4s")
    print(f"their cells and kinds: chi-square {result.chi_square:.0f} on {result.freedom}")
    print(
        f"resident memory grew by {result.growth / 1024:,.0f} KiB after the first 1% of the steps"
    )
    sys.exit(result.growth > 2**20)
