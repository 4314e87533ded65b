"""The new tiles that hurt an agent most."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._games.game2048.arrays import orient, place
from .._games.game2048.rules import Rules

# The most cells in the positions that are valued at once.
PART_CELLS = 2**24


def worst_outcomes(
    afterstates: ArrayLike,
    rules: Rules,
    action_values: Callable[[NDArray[np.uint8]], NDArray[np.float64]],
) -> NDArray[np.int64]:
    if rules.combo:
        raise ValueError("worst_tiles cannot serve combo rules, where the streak decides a tile")
    checked, _ = orient(afterstates, 0)
    *leading, rows, columns = checked.shape
    after = checked.reshape(-1, rows, columns)
    if (is_full := after.all((1, 2))).any():
        raise ValueError(f"afterstates must have an empty cell, got {after[is_full][0].tolist()}")

    can_appear = np.array([rules.four_probability < 1, rules.four_probability > 0])
    worst, step = np.zeros(len(after), np.int64), PART_CELLS // (2 * (rows * columns) ** 2)
    for first in range(0, len(after), step):
        part = after[first : first + step]
        is_allowed = ((part == 0)[..., None] & can_appear).reshape(len(part), -1)
        owners, outcomes = is_allowed.nonzero()
        worths = np.full(is_allowed.shape, np.inf)
        # Where the game is over, all moves are illegal, and so worth -inf.
        worths[is_allowed] = action_values(place(part[owners], outcomes)).max(1)
        worst[first : first + step] = worths.argmin(1)
    return worst.reshape(leading)
