"""The agents that look at one move at most, in either game."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._common.types import Seed
from .._envs.registry import classes_of
from .._games.game2048.rules import NativeRules, Rules, RulesLike
from ._engine import BatchEngine, Engine
from ._untrained import NO_RULES, Sampling, Untrained


class _Baseline(Untrained):
    """An agent that plays both games."""

    _GAMES = ("2048", "match3")
    gravity: bool

    def __post_init__(self) -> None:
        classes_of(self.game)
        if not isinstance(self.gravity, bool | np.bool_):
            raise TypeError(f"gravity must be True or False, got {self.gravity!r}")
        super().__post_init__()
        if self.game == "2048" and self.gravity:
            raise ValueError("gravity is for game='match3'")
        if self.game == "match3" and self.rules != Rules():
            raise ValueError("rules are for game='2048'")

    def _env_arguments(self) -> dict[str, Any]:
        return {"gravity": self.gravity} if self.game == "match3" else {"rules": self.rules}

    def _legal_moves(self, exponents: ArrayLike) -> NDArray[np.bool_]:
        if self.game == "2048":
            return super()._legal_moves(exponents)
        return _core.match3_points(exponents, self.gravity) > 0


@dataclass(frozen=True, eq=False)
class Random(_Baseline, Sampling):
    """Plays a uniformly random legal move. Its action values are 0.

    Args:
        seed: For `act`. In `evaluate`, each game's own seed takes its place.
        rules: The rules to plan by. With none, it takes those of the game that it is given.
        game: `"2048"` or `"match3"`.
        gravity: As on `Match3`.
    """

    _PLAYS_BEST_VALUE = False

    seed: Seed | None = None
    _: KW_ONLY
    rules: RulesLike = NO_RULES
    game: str = "2048"
    gravity: bool = False

    @property
    def _native(self) -> Engine:
        return _core.Agent.random() if self.game == "2048" else _RandomAtMatch3(self.gravity)


@dataclass(frozen=True, eq=False, kw_only=True)
class Greedy(_Baseline):
    """Plays the move with the most points, and among equals the one with the lowest number.

    In match-3 those are the cells that clear before any new one is drawn. The arguments are those
    of `Random`.
    """

    rules: RulesLike = NO_RULES
    game: str = "2048"
    gravity: bool = False

    @property
    def _native(self) -> Engine:
        return _core.Agent.greedy() if self.game == "2048" else _GreedyAtMatch3(self.gravity)


@dataclass
class _GreedyAtMatch3(BatchEngine):
    gravity: bool

    def action_values(self, question: _core.Question) -> NDArray[np.float64]:
        points = _core.match3_points(question.exponents, self.gravity)
        return np.where(points > 0, points, -np.inf)


class _RandomAtMatch3(_GreedyAtMatch3):
    def action_values(self, question: _core.Question) -> NDArray[np.float64]:
        return np.minimum(super().action_values(question), 0)

    def act(self, question: _core.Question) -> NDArray[np.int64]:
        values = self.action_values(question)
        values += np.random.default_rng(question.seed).random(values.shape)
        return np.asarray(values.argmax(-1), np.int64)

    def play(self, like: _core.Env, request: _core.PlayRequest, rules: NativeRules) -> _core.Games:
        return _core.match3_random_games(like, request)
