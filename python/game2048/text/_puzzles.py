"""Single positions, with a reward for each move."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._common.numbers import check_count
from .._common.progress import ProgressBar
from .._common.types import Seed, Size
from .._games.game2048.arrays import encode, symmetries
from .._games.game2048.envs import Game2048
from ..agents import Agent, Expectimax, Greedy
from ..agents._evaluation import rollout
from ._prompts import Format, check_format, prompt
from ._teachers import ILLEGAL_REWARD, judge, pretrained, teacher_for

MAX_PUZZLES = 1_000_000
# Puzzles are made in rounds of a fixed size, so a larger count only adds to a smaller one's.
_GAMES_A_ROUND, _POSITIONS_A_ROUND = 8, 256
_LONGEST_GAME = 10_000
_RANDOM_MOVES = 0.005
# The search ends once this many rounds have brought less than one new puzzle each.
_PATIENCE = 20
# How much more up and down may earn than right and left, or less, over all the puzzles.
_MOST_LEAN = 8


def puzzles(
    count: int,
    seed: Seed = 0,
    *,
    size: Size = 4,
    teacher: Agent | None = None,
    format: Format = "grid",
    progress: bool = True,
) -> list[dict[str, Any]]:
    """Distinct positions from all stages of real games, in which the choice of move matters.

    Each is a dict, ready for JSON, of a `prompt`, its `board`, and the `rewards` of up, right, down
    and left, as `TextGame2048(reward="regret")` pays them.

    Args:
        count: How many, up to a million. A small board may not have enough, which is an error.
        seed: Chooses the games. Take one seed for training and another for testing.
        size: The side, or `(rows, columns)`.
        teacher: The agent that judges the moves, by default that of `TextGame2048`. The games
            follow its rules.
        format: How a prompt shows the board: `"grid"`, `"json"` or `"markdown"`.
        progress: Show a bar on standard error, once a second has passed.
    """
    check_count("count", count, 0, MAX_PUZZLES)
    check_format(format)
    game = Game2048(size, rules=teacher.rules if isinstance(teacher, Agent) else "classic")
    rounds = _positions(game, _core.game_seeds(seed, 1)[0])
    teacher, (rows, columns) = teacher_for(game, teacher, progress), game._board_shape
    found: dict[bytes, dict[str, Any]] = {}
    totals, lean = [0], 0.0
    with ProgressBar("making puzzles", count, progress) as bar:
        while len(found) < count:
            if len(totals) > _PATIENCE and len(found) - totals[-_PATIENCE - 1] < _PATIENCE:
                raise ValueError(
                    f"count is too large: games on this board gave only {len(found):,} positions "
                    f"in which the teacher prefers some moves to others, and not {count:,}"
                )
            positions = next(rounds)
            rewards, stakes = judge(teacher, positions)
            boards = encode(positions, "values")
            for index in np.flatnonzero(_matter(stakes, positions.max((1, 2)))):
                # No turn of an oblong board swaps its axes, so they are kept level by choice.
                its_lean = rewards[index] @ [1, -1, 1, -1] if rows != columns else 0
                key = positions[index].tobytes()
                if key in found or abs(lean + its_lean) > _MOST_LEAN:
                    continue
                lean += its_lean
                board, legal = boards[index].tolist(), (rewards[index] > ILLEGAL_REWARD).tolist()
                found[key] = {
                    "prompt": prompt(format, board, legal),
                    "board": board,
                    "rewards": rewards[index].tolist(),
                }
            totals.append(len(found))
            bar.update(len(found))
    return list(itertools.islice(found.values(), count))


def _positions(game: Game2048, seed: int) -> Iterator[NDArray[np.uint8]]:
    """Rounds of positions from a quick player's games. A teacher may be too slow to play them."""
    size, rules, rng = game._board_shape, game._rule_set, np.random.default_rng(seed)
    player = Greedy() if rules.combo else pretrained() if size == (4, 4) else Expectimax(1)
    while True:
        played = rollout(
            player,
            _GAMES_A_ROUND,
            seed=int(rng.integers(2**63)),
            epsilon=_RANDOM_MOVES,
            progress=False,
            size=size,
            rules=rules,
            max_episode_steps=_LONGEST_GAME,
        )
        # Each largest tile lasts twice as long as the one before, and these weights even that out.
        # The first few moves get less, because all games share their few positions.
        turns = np.arange(len(played)) - played.offsets[:-1].repeat(np.diff(played.offsets))
        weights = (turns + 1) / (turns + 8) ** 2
        chosen = rng.choice(len(played), _POSITIONS_A_ROUND, p=weights / weights.sum())
        # A player keeps to one corner. Turned at random, its positions favour no move.
        images, _ = symmetries(played.exponents[chosen])
        yield images[np.arange(len(images)), rng.integers(images.shape[1], size=len(images))]


def _matter(stakes: NDArray[np.float64], stages: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The half of each stage's positions in which a mistake costs the most."""
    matter = stakes > 0
    for stage in np.unique(stages[matter]):
        peers = matter & (stages == stage)
        matter[peers] = stakes[peers] >= np.sort(stakes[peers])[peers.sum() // 2]
    return matter
