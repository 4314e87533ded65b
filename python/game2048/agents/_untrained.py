"""The agents that need no training."""

import copy
import operator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._common.types import Seed
from .._envs.registry import classes_of
from .._games.game2048.rules import Rules, RulesLike, checked_rules
from .._games.match3.baselines import Match3Baseline
from ._agent import Agent


class Untrained(Agent):
    """An agent that is a frozen dataclass of its arguments."""

    def __post_init__(self) -> None:
        vars(self)["rules"] = checked_rules(self.rules)
        self._native  # noqa: B018 (building it checks the arguments)
        if checked_rules(self.rules).combo:
            self._check_serves(self._env_arguments().get("size", (4, 4)))


class _Sampling(Untrained):
    seed: Seed | None
    _draws: np.random.PCG64

    def __post_init__(self) -> None:
        super().__post_init__()
        seed = None if self.seed is None else _core.game_seeds(self.seed, 1)[0]
        vars(self)["_draws"] = np.random.PCG64(seed)

    def _next_seed(self) -> int:
        return operator.index(self._draws.random_raw())

    def __copy__(self) -> "_Sampling":
        """The copy makes the same draws, and leaves the original's alone."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _draws=copy.deepcopy(self._draws))
        return twin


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
        return self._ask(self._native.action_values, exponents, None, 1, False) > -np.inf


@dataclass(frozen=True, eq=False)
class Random(_Baseline, _Sampling):
    """Plays a uniformly random legal move. Its action values are 0.

    Args:
        seed: For `act`. In `evaluate`, each game's own seed takes its place.
        rules: The rules of the positions, in 2048.
        game: `"2048"` or `"match3"`.
        gravity: As on `Match3`.
    """

    seed: Seed | None = None
    _: KW_ONLY
    rules: RulesLike = "classic"
    game: str = "2048"
    gravity: bool = False

    @cached_property
    def _native(self) -> Any:
        return _core.Agent.random() if self.game == "2048" else Match3Baseline(self.gravity, False)


@dataclass(frozen=True, eq=False, kw_only=True)
class Greedy(_Baseline):
    """Plays the move with the most points, and among equals the one with the lowest number.

    In match-3 those are the cells that clear before any new one is drawn. The arguments are those
    of `Random`.
    """

    rules: RulesLike = "classic"
    game: str = "2048"
    gravity: bool = False

    @cached_property
    def _native(self) -> Any:
        return _core.Agent.greedy() if self.game == "2048" else Match3Baseline(self.gravity, True)


@dataclass(frozen=True, eq=False)
class MonteCarlo(_Sampling):
    """Values each move by the mean score of random games that begin with it.

    Args:
        playouts: The random games for each move.
        horizon: Cuts them off after this many moves, which matters on large boards only.
        seed: For `act` and `action_values`. In `evaluate`, each game's own seed takes its place.
        rules: The rules of the positions.
    """

    playouts: int = 100
    _: KW_ONLY
    horizon: int = 1000
    seed: Seed | None = None
    rules: RulesLike = "classic"

    @cached_property
    def _native(self) -> _core.Agent:
        return _core.Agent.monte_carlo(self.playouts, self.horizon)
