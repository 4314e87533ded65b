"""The baselines at match-3, behind the interface of a native agent."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core


class Match3Baseline:
    def __init__(self, gravity: bool, is_greedy: bool) -> None:
        self._gravity, self._is_greedy = gravity, is_greedy

    def action_values(self, question: tuple[Any, ...]) -> NDArray[np.float64]:
        points = _core.match3_points(question[0], self._gravity)
        return np.where(points > 0, points * self._is_greedy, -np.inf)

    def act(self, question: tuple[Any, ...]) -> NDArray[Any]:
        values, (_, _, seed, _, _) = self.action_values(question), question
        if not self._is_greedy:
            values += np.random.default_rng(seed).random(values.shape)
        return np.asarray(values.argmax(-1), np.int64)
