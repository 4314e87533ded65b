"""The protocol between a built-in agent and the code that thinks for it."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._games.game2048.rules import NativeRules


class Engine(Protocol):
    """`_core.Agent` is one, for every agent that implements the trait `Agent` in Rust."""

    def action_values(self, question: _core.Question) -> NDArray[np.float64]:
        """What each move is worth in each position, with -inf for the illegal ones."""

    def act(self, question: _core.Question) -> NDArray[np.int64]:
        """The move to play in each position."""

    def play(self, like: _core.Env, request: _core.PlayRequest, rules: NativeRules) -> _core.Games:
        """Whole games under `like`'s settings, in which it plans by `rules`.

        It is not asked for games whose tiles the user's Python chooses.
        """


class BatchEngine(ABC):
    """An engine that values many positions at once, and plays the best moves."""

    @abstractmethod
    def action_values(self, question: _core.Question) -> NDArray[np.float64]: ...

    def act(self, question: _core.Question) -> NDArray[np.int64]:
        return np.asarray(self.action_values(question).argmax(-1), np.int64)

    def play(self, like: _core.Env, request: _core.PlayRequest, rules: NativeRules) -> _core.Games:
        def decide(positions: NDArray[np.uint8], *_: object) -> tuple[Any, Any]:
            values = self.action_values(_core.Question(positions, rules))
            return values.argmax(-1), values

        return _core.play_policy(like, request, decide)
