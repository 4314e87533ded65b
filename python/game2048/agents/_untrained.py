"""The agents that need no training."""

import operator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core
from .._common.types import Seed
from .._envs.registry import classes_of
from .._games.game2048.rules import Rules, RulesLike, checked_rules
from .._games.match3.baselines import Match3Baseline
from ._agent import Agent
from ._ntuple import NTuple


class _Untrained(Agent):
    def __post_init__(self) -> None:
        vars(self)["rules"] = checked_rules(self.rules)
        self._native  # noqa: B018 (building it checks the arguments)
        if checked_rules(self.rules).combo:
            self._check_serves(self._env_arguments().get("size", (4, 4)))


class _Sampling(_Untrained):
    seed: Seed | None
    _draws: np.random.PCG64

    def __post_init__(self) -> None:
        super().__post_init__()
        seed = None if self.seed is None else _core.game_seeds(self.seed, 1)[0]
        vars(self)["_draws"] = np.random.PCG64(seed)

    def _next_seed(self) -> int:
        return operator.index(self._draws.random_raw())


class _Baseline(_Untrained):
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


@dataclass(frozen=True, eq=False)
class Expectimax(_Untrained):
    """Searches over moves and new tiles, and plays the move with the best expected value.

    Args:
        depth: The moves to look ahead, from 1 (the four afterstates only) to 32. With neither
            this nor `seconds`, it searches deeper where the board is crowded.
        value: An `NTuple` that values the last afterstates. Without one, a built-in evaluation
            does, whose values serve only to compare moves.
        seconds: Deepens for this long on each move, up to `depth`. The moves then depend on the
            machine's speed.
        cutoff: A position less likely than this is looked at one move deep only.
        rules: The rules of the positions; by default those of `value`, or else the classic ones.
    """

    depth: int | None = None
    value: NTuple | None = None
    _: KW_ONLY
    seconds: float | None = None
    cutoff: float = 2e-3
    rules: RulesLike = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if self.value is not None and not isinstance(self.value, NTuple):
            raise TypeError(f"value must be an NTuple or None, got {type(self.value).__name__}")
        if self.rules is None:
            vars(self)["rules"] = self.value.rules if self.value else "classic"
        super().__post_init__()

    @cached_property
    def _native(self) -> _core.Agent:
        network = self.value._network if self.value else None
        return _core.Agent.expectimax(self.depth, self.seconds, self.cutoff, network)

    def _env_arguments(self) -> dict[str, Any]:
        return (self.value._env_arguments() if self.value else {}) | {"rules": self.rules}
