"""Who says what each move is worth, and how that becomes a reward."""

import functools

import numpy as np
from numpy.typing import NDArray

from .._games.game2048.envs import Game2048
from .._games.game2048.rules import Rules
from ..agents import Agent, Expectimax, NTuple
from ..agents._solver import solve

ILLEGAL_REWARD = -1.0
WORST_LEGAL_REWARD = -0.5
_MOST_CELLS_TO_SOLVE = 9
# Mirrored moves are worth the same, but a network adds up their values in a different order.
_ROUNDING = 1e-6

pretrained = functools.cache(NTuple.pretrained)
_default_teachers: dict[tuple[tuple[int, int], Rules], Agent] = {}


def teacher_for(game: Game2048, teacher: Agent | None, progress: bool = True) -> Agent:
    """This teacher, or the default one, under the game's rules."""
    if teacher is None:
        key = game._board_shape, game._rule_set
        if key not in _default_teachers:
            _default_teachers[key] = _default_teacher(*key, progress)
        return _default_teachers[key]
    if not isinstance(teacher, Agent):
        raise TypeError(f"teacher must be an agents.Agent object or None, got {teacher!r:.60}")
    return teacher._fitted(game)


def _default_teacher(size: tuple[int, int], rules: Rules, progress: bool) -> Agent:
    if rules.combo:
        raise ValueError("combo rules have no default teacher: give one, such as agents.Greedy()")
    if size[0] * size[1] <= _MOST_CELLS_TO_SOLVE:
        return solve(size, rules=rules, progress=progress)
    return Expectimax(2, pretrained() if size == (4, 4) else None, rules=rules)


def judge(
    teacher: Agent, exponents: NDArray[np.uint8]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The four moves' rewards in each position, and a measure of how much is at stake there.

    Each position has a scale of its own, so the unit of the teacher's values does not matter.
    """
    values = teacher._checked_action_values(exponents, progress=False)
    legal = values > -np.inf
    # Halved, because a teacher may use the whole range of floats.
    values = np.where(legal, values, values.max(-1, keepdims=True)) / 2
    regrets = values.max(-1, keepdims=True) - values
    regrets[regrets <= _ROUNDING * abs(values).min(-1, keepdims=True)] = 0
    worst = regrets.max(-1, keepdims=True)
    rewards = WORST_LEGAL_REWARD * (regrets / np.where(worst, worst, 1)) + 0.0  # 0.0, not -0.0
    return np.where(legal, rewards, ILLEGAL_REWARD), worst[..., 0]
