"""Finding parts that hold the same games, which would count twice if they were joined."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Chance does not make most of so many games of so many moves end alike.
MANY_GAMES, MANY_MOVES = 10, 25


def refuse_repeats(name: str, parts: Sequence[Sequence[NDArray[Any]]]) -> None:
    """Each part is columns with a row for each game: its seed, its length, and how it ended.

    Two agents may end a short game alike by chance. So parts repeat one another only if they
    agree on every seed that they share, or on most of them in many long games.
    """
    tables = [np.stack([column.astype(np.int64) for column in part], 1) for part in parts]
    seeds, counts = np.unique(np.concatenate([t[:, 0] for t in tables]), return_counts=True)
    reused = seeds[counts > 1]
    if not len(reused):
        return
    games = [set(map(tuple, table[np.isin(table[:, 0], reused)].tolist())) for table in tables]
    holders = defaultdict(list)
    for index, own in enumerate(games):
        for game in own:
            holders[game].append(index)
    groups = {tuple(each) for each in holders.values()}
    for first, second in sorted({p for each in groups for p in itertools.combinations(each, 2)}):
        shared = _seeds(games[first]) & _seeds(games[second])
        alike = games[first] & games[second]
        long_ones = sum(game[1] >= MANY_MOVES for game in alike)
        if shared == _seeds(alike) or long_ones >= max(MANY_GAMES, len(shared) / 2):
            raise ValueError(
                f"{name}[{second}] repeats {len(alike):,} of the games of {name}[{first}], which "
                "would count twice: give each part its own seed, or its own first_game"
            )


def _seeds(games: set[tuple[int, ...]]) -> set[int]:
    return {game[0] for game in games}
