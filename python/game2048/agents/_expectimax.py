"""Search, over a learned network, the user's own function or the built-in evaluation."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._common.types import Reward
from .._games.game2048.rules import RulesLike
from ._engine import BatchEngine, Engine
from ._networks import checked_values
from ._ntuple import NTuple
from ._untrained import NO_RULES, Untrained

ValueFunction: TypeAlias = Callable[[NDArray[np.uint8]], Any]


@dataclass(frozen=True, eq=False)
class Expectimax(Untrained):
    """Searches over moves and new tiles, and plays the move with the best expected value.

    A move is worth `reward + V(afterstate)`. At the last level, `V` is `value`. Above it, `V` is
    `discount` times the mean, over the new tiles, of the best move's worth. A position with no
    move is worth 0.

    Args:
        depth: The moves to look ahead, from 1 (the four afterstates only) to 32. With neither
            this nor `seconds`, it is 2 for a function, and otherwise deeper where the board is
            crowded.
        value: An `NTuple`, or a function from uint8 exponents `(N, rows, columns)` to N numbers
            in NumPy, PyTorch or JAX. The function is called on your thread, and once for each
            distinct afterstate in an `act` or `action_values`. Without either, a built-in
            evaluation serves, whose values only compare moves. An `NTuple` is searched by its
            weights: if your subclass overrides `values`, give `agent.values`.
        seconds: Deepens for this long on each move, up to `depth`. The moves then depend on the
            machine's speed.
        cutoff: A position less likely than this is looked at one move deep only.
        rules: The rules to plan by. With none, it takes those of the game that it is given, and
            otherwise those of `value`, or else the classic ones.
        reward: What a move pays, as on `Game2048`. Give the one that `value` was trained on.
        discount: From 0 to 1; likewise.
        batch_size: The most afterstates that a function gets in one call.
        downgrade: A tile that `value` has seldom seen, such as 32768. While a position holds it
            or a larger one, the tiles above the largest missing one are halved before the search.
            The action values are then those of the downgraded position.
    """

    depth: int | None = None
    value: NTuple | ValueFunction | None = None
    _: KW_ONLY
    seconds: float | None = None
    cutoff: float = 2e-3
    rules: RulesLike = NO_RULES
    reward: Reward = "score"
    discount: float = 1.0
    batch_size: int = 4096
    downgrade: int | None = None

    def __post_init__(self) -> None:
        is_function = callable(self.value) and not isinstance(self.value, type)
        if not (is_function or isinstance(self.value, NTuple | None)):
            raise TypeError(f"value must be an NTuple, a function or None, got {self.value!r:.60}")
        super().__post_init__()

    @cached_property
    def _native(self) -> Engine:
        search = _core.Expectimax(
            depth=self.depth,
            seconds=self.seconds,
            cutoff=self.cutoff,
            downgrade=self.downgrade,
            reward=self.reward,
            discount=self.discount,
            batch_size=self.batch_size,
        )
        if isinstance(self.value, NTuple | None):
            return search.agent(self.value._network if self.value else None)
        return _FunctionSearch(search, self.value)

    def _network_arguments(self) -> dict[str, Any]:
        """The board and the rules of `value`, if that is an `NTuple` or a method of one."""
        network = getattr(self.value, "__self__", self.value)
        return network._env_arguments() if isinstance(network, NTuple) else {}


class _FunctionSearch(BatchEngine):
    def __init__(self, search: _core.Expectimax, value: ValueFunction) -> None:
        self._search, self._value = search, value

    def action_values(self, question: _core.Question) -> NDArray[np.float64]:
        return self._search.action_values(self._checked_values, question)

    def _checked_values(self, afterstates: NDArray[np.uint8]) -> NDArray[np.float64]:
        return checked_values("value", self._value(afterstates), "afterstate", afterstates)
