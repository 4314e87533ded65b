"""Tree search over the user's policy and value network."""

import functools
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._common.numbers import as_floats
from .._common.types import Reward, Seed
from .._games.game2048.arrays import legal_moves
from .._games.game2048.rules import NativeRules, RulesLike
from ._networks import check_finite, checked_values
from ._untrained import NO_RULES, Untrained

Network: TypeAlias = Callable[[NDArray[np.uint8]], tuple[Any, Any]]
# The search adds up the values' squares, which must not overflow.
_LARGEST_VALUE = 1e100


class SearchResult(NamedTuple):
    """What `MCTS.search` finds, with the leading axes of its positions.

    Attributes:
        actions: The move to play, which is 0 where the game is over.
        policy: `(..., 4)`: the improved policy, as a training target. It is 0 for illegal moves.
        value: The search's estimate of the position.
        action_values: `(..., 4)`: the completed values, with -inf for illegal moves.
        visits: `(..., 4)`: the simulations that began with each move.
    """

    actions: NDArray[np.int64]
    policy: NDArray[np.float64]
    value: NDArray[np.float64]
    action_values: NDArray[np.float64]
    visits: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class MCTS(Untrained):
    """Gumbel AlphaZero's search (Danihelka et al., 2022), with chance nodes for the true tiles.

    Args:
        network: A function from uint8 exponents `(N, rows, columns)`, with the player to move, to
            logits `(N, 4)` and values `(N,)` in NumPy, PyTorch or JAX. A value is the discounted
            sum of the rewards to come. It is called on your thread, and never about a finished
            game, which is worth 0. Its logits for illegal moves are ignored.
        simulations: For each position. Each takes one evaluation at most, as the root does.
        reward: What a move pays, as on `Game2048`. Give the one that `network` was trained on.
        discount: From 0 to 1; likewise.
        batch_size: The most positions that `network` gets in one call.
        rules: The rules to plan by. With none, it takes those of the game that it is given.
        value_scale: The logits that a move gains for each standard error of its value.
    """

    _PLAYS_BEST_VALUE = False

    network: Network
    simulations: int = 32
    _: KW_ONLY
    reward: Reward = "score"
    discount: float = 1.0
    batch_size: int = 4096
    rules: RulesLike = NO_RULES
    value_scale: float = 2.0

    def __post_init__(self) -> None:
        if not callable(self.network) or isinstance(self.network, type):
            raise TypeError(f"network must be a function, got {self.network!r:.60}")
        super().__post_init__()

    @functools.cached_property
    def _native(self) -> "_TreeSearch":
        search = _core.Mcts(
            simulations=self.simulations,
            value_scale=self.value_scale,
            reward=self.reward,
            discount=self.discount,
            batch_size=self.batch_size,
        )
        return _TreeSearch(search, self.network)

    def search(
        self,
        exponents: ArrayLike,
        seed: Seed | None = None,
        *,
        threads: int | None = None,
        progress: bool = True,
    ) -> SearchResult:
        """Search each position: play the result's `actions`, and train on `policy` and `value`.

        Without a `seed`, a position's result depends on that position alone. With one, Gumbel noise
        explores, so give each call another. The other arguments are those of `act`.
        """
        search = functools.partial(self._native.search, seed=seed)
        return self._ask(search, exponents, None, threads, progress)


class _TreeSearch:
    def __init__(self, search: _core.Mcts, network: Network) -> None:
        self._search, self._network = search, network

    def search(self, question: _core.Question, seed: Seed | None = None) -> SearchResult:
        return SearchResult(*self._search.search(self._predict, question, seed))

    def action_values(self, question: _core.Question) -> NDArray[np.float64]:
        return self.search(question).action_values

    def act(self, question: _core.Question) -> NDArray[np.int64]:
        return self.search(question).actions

    def play(self, like: _core.Env, request: _core.PlayRequest, rules: NativeRules) -> _core.Games:
        def decide(positions: NDArray[np.uint8], *_: object) -> tuple[Any, Any]:
            result = self.search(_core.Question(positions, rules))
            return result.actions, result.action_values

        return _core.play_policy(like, request, decide)

    def _predict(
        self, positions: NDArray[np.uint8]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        # The network may keep or change the array that it gets.
        answer = self._network(positions.copy())
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise TypeError(f"network must return (logits, values), got {type(answer).__name__}")
        logits = as_floats("the logits of network", answer[0])
        if logits.shape != (len(positions), 4):
            raise ValueError(
                f"network must return the logits first, with shape ({len(positions)}, 4), "
                f"got shape {logits.shape}"
            )
        if not np.isfinite(logits).all():
            logits = np.where(legal_moves(positions), logits, 0)
            check_finite("network", logits, "position", positions)
        values = checked_values("network", answer[1], "position", positions)
        if (largest := np.abs(values).max()) > _LARGEST_VALUE:
            raise ValueError(
                f"network must return values within ±{_LARGEST_VALUE:g}, got ±{largest:g}"
            )
        return logits, values
