"""Random playouts."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from .. import _core
from .._common.types import Seed
from .._games.game2048.rules import RulesLike
from ._untrained import NO_RULES, Sampling


@dataclass(frozen=True, eq=False)
class MonteCarlo(Sampling):
    """Values each move by the mean score of random games that begin with it.

    Args:
        playouts: The random games for each move.
        horizon: Cuts them off after this many moves, which matters on large boards only.
        seed: For `act` and `action_values`. In `evaluate`, each game's own seed takes its place.
        rules: The rules to plan by. With none, it takes those of the game that it is given.
    """

    playouts: int = 100
    _: KW_ONLY
    horizon: int = 1000
    seed: Seed | None = None
    rules: RulesLike = NO_RULES

    @cached_property
    def _native(self) -> _core.Agent:
        return _core.Agent.monte_carlo(self.playouts, self.horizon)
