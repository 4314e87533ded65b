"""What all agents share."""

import functools
import math
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._common.numbers import as_floats
from .._common.pickles import PICKLE_VERSION, check_pickle
from .._common.progress import ProgressBar
from .._envs.single import SingleEnv
from .._games.game2048.arrays import legal_moves
from .._games.game2048.rules import RulesLike, checked_rules, native_rules
from ._adversary import worst_outcomes
from ._engine import Engine
from ._policies import play_policy

Answer = TypeVar("Answer")
Self = TypeVar("Self", bound="Agent")


class Agent:
    """The base of all agents. Positions are exponents of shape `(..., rows, columns)`.

    For an agent of your own, subclass it and define `action_values(self, exponents)`. The library
    calls that with a uint8 batch `(N, rows, columns)`, expects `(N, 4)` numbers, and ignores those
    of illegal moves.

    Attributes:
        game: `"2048"`; `Random` and `Greedy` also play `"match3"`, whose positions are kinds.
        rules: The rules of 2048 that it plans by. Unless the object was given some, `evaluate`,
            `rollout` and `play` use a copy of it that has their game's. A class's are a default.
    """

    _GAMES: ClassVar[tuple[str, ...]] = ("2048",)
    _REBUILT_ON_LOAD: ClassVar[tuple[str, ...]] = ("_native",)
    # False where `act` needs more than the action values.
    _PLAYS_BEST_VALUE: ClassVar[bool] = True
    game: str = "2048"
    rules: RulesLike = "classic"

    @property
    def _native(self) -> Engine | None:
        """What thinks for a built-in agent. It is None where `action_values` is all there is."""
        return None

    def _next_seed(self) -> int | None:
        """None, unless the agent samples."""
        return None

    def _env_arguments(self) -> dict[str, Any]:
        """Those of the game that the agent was made for."""
        return {"rules": self.rules}

    def _keeps_its_rules(self) -> bool:
        """Whether it plans by its own rules in a game that has others."""
        return "rules" in vars(self)

    def _overrides(self, method: str) -> bool:
        """Whether the user has replaced this method, which is then asked in the engine's place."""
        return getattr(getattr(self, method), "__func__", None) is not getattr(Agent, method)

    def _fitted(self, env: SingleEnv) -> "Agent":
        """This agent, or a copy that knows `env`'s game and rules. It fails if it cannot play."""
        if env._GAME not in self._GAMES:
            raise ValueError(
                f"{type(self).__name__} cannot play {env._GAME}: Random and Greedy can"
            )
        size = self._env_arguments().get("size", env._board_shape)
        if size != env._board_shape:
            ours, theirs = ("x".join(map(str, each)) for each in (size, env._board_shape))
            raise ValueError(f"the board's size must be {ours}, as the agent's is, got {theirs}")
        wanted = {"game": env._GAME} | env._agent_arguments()
        if self._keeps_its_rules() or wanted.get("rules") == checked_rules(self.rules):
            wanted.pop("rules", None)
        if all(getattr(self, name) == value for name, value in wanted.items()):
            return self
        fitted = Agent.__copy__(self)
        vars(fitted).update(wanted)
        fitted._check_serves(size)
        return fitted

    def _check_serves(self, size: tuple[int, int]) -> None:
        """Fails now, and not at the first move, if the agent cannot play by its rules."""
        if self._native:
            self._ask(self._native.act, np.zeros((0, *size), np.uint8), None, 1, False)

    def _play(self, env: SingleEnv, request: _core.PlayRequest) -> _core.Games:
        """Whole games under the settings of `env`, which it has been fitted to."""
        if self._native and not (self._overrides("act") or self._overrides("action_values")):
            if request.spawn is None:
                return self._native.play(env, request, native_rules(self.rules))
            return play_policy(env, request, functools.partial(self._decide, self._native, request))

        def decide(positions: NDArray[np.uint8], *_: object) -> tuple[Any, Any]:
            if self._overrides("act") and not request.action_values:
                return self.act(positions), None
            values = self._checked_action_values(positions, request.threads, False)
            return self.act(positions) if self._overrides("act") else values.argmax(-1), values

        return play_policy(env, request, decide)

    def _decide(
        self,
        engine: Engine,
        request: _core.PlayRequest,
        positions: NDArray[np.uint8],
        _masks: object,
        ids: NDArray[np.int64],
    ) -> tuple[Any, Any]:
        """One step of many games. An agent that samples draws by their seeds, not by its own."""
        rules, threads = native_rules(self.rules), request.threads
        question = _core.Question(positions, rules, seed=request.seed, games=ids, threads=threads)
        if not request.action_values:
            return engine.act(question), None
        values = engine.action_values(question)
        return values.argmax(-1) if self._PLAYS_BEST_VALUE else engine.act(question), values

    def _legal_moves(self, exponents: ArrayLike) -> NDArray[np.bool_]:
        return legal_moves(exponents, rules=self.rules)

    def act(
        self, exponents: ArrayLike, *, threads: int | None = None, progress: bool = True
    ) -> Any:
        """The move to play: an int for one position, and an int64 array for several.

        It is 0 where no move is legal.

        Args:
            exponents: The positions. In match-3, they hold the kinds.
            threads: `None` takes every core where that pays. The result does not depend on it.
                An agent that samples, or that calls a function of yours, works on one.
            progress: Show a bar on standard error, once a second has passed.
        """
        if self._native and not self._overrides("action_values"):
            actions = self._ask(self._native.act, exponents, self._next_seed(), threads, progress)
        else:
            actions = self._checked_action_values(exponents).argmax(-1)
        return actions if actions.ndim else int(actions)

    def action_values(
        self, exponents: ArrayLike, *, threads: int | None = None, progress: bool = True
    ) -> NDArray[np.float64]:
        """What each move is worth, as `(..., actions)`, with -inf for the illegal ones.

        The arguments are those of `act`.
        """
        if not self._native:
            raise TypeError(f"{type(self).__name__} must define action_values(self, exponents)")
        method = self._native.action_values
        return self._ask(method, exponents, self._next_seed(), threads, progress)

    def regret(
        self,
        exponents: ArrayLike,
        actions: ArrayLike,
        *,
        threads: int | None = None,
        progress: bool = True,
    ) -> NDArray[np.float64]:
        """The best action's value less the chosen one's, in the unit of `action_values`.

        `actions` is one action for all positions, or one for each. An illegal move loses inf,
        except where no move is legal: nothing is left to lose there.
        """
        chosen = _checked_actions(actions, self._legal_moves(exponents).shape)
        values = self._checked_action_values(exponents, threads, progress)
        values[np.isneginf(values).all(-1)] = 0
        regrets: NDArray[np.float64] = (
            values.max(-1) - np.take_along_axis(values, chosen[..., None], -1)[..., 0]
        )
        return regrets

    def worst_tiles(
        self, afterstates: ArrayLike, *, threads: int | None = None, progress: bool = True
    ) -> Any:
        """For each afterstate, the outcome after which this agent's best move is worth the least.

        Give the method to an environment as `spawn`. Only tiles that its rules can bring count. One
        that ends the game comes first, and the lowest index breaks a tie. The other arguments are
        those of `act`.
        """
        if self.game != "2048":
            raise ValueError(f"worst_tiles serves 2048, and this agent plays {self.game}")
        values = functools.partial(self._checked_action_values, threads=threads, progress=progress)
        outcomes = worst_outcomes(afterstates, checked_rules(self.rules), values)
        return outcomes if outcomes.ndim else int(outcomes)

    def _checked_action_values(
        self, exponents: ArrayLike, threads: int | None = None, progress: bool = True
    ) -> NDArray[np.float64]:
        """`action_values`, held to its promises even if the user wrote it."""
        if not self._overrides("action_values"):
            return self.action_values(exponents, threads=threads, progress=progress)
        legal, name = self._legal_moves(exponents), f"{type(self).__name__}.action_values"
        positions = np.array(exponents, np.uint8).reshape(-1, *np.shape(exponents)[-2:])
        values = as_floats(f"the result of {name}", self.action_values(positions))
        if values.shape != (wanted := (len(positions), legal.shape[-1])):
            raise ValueError(f"{name} must return shape {wanted} here, got {values.shape}")
        values = values.reshape(legal.shape)
        if np.isnan(values[legal]).any():
            raise ValueError(f"{name} returned NaN for a legal move")
        # Infinities become finite, so that any legal move comes before the illegal ones.
        return np.where(legal, np.nan_to_num(values), -np.inf)

    def _ask(
        self,
        method: Callable[[_core.Question], Answer],
        exponents: ArrayLike,
        seed: int | None,
        threads: int | None,
        progress: bool,
    ) -> Answer:
        with ProgressBar("thinking", 1, progress) as bar:
            count = 0

            def show(done: int) -> None:
                nonlocal count
                count = count or math.prod(np.shape(exponents)[:-2])
                bar.update(done / max(count, 1))

            rules = native_rules(self.rules)
            return method(
                _core.Question(exponents, rules, seed=seed, threads=threads, progress=show)
            )

    def __copy__(self: Self) -> Self:
        """It shares the engine, which a copy by way of `__getstate__` would build again."""
        copy = type(self).__new__(type(self))
        vars(copy).update(vars(self))
        return copy

    def __getstate__(self) -> dict[str, Any]:
        attributes = {k: v for k, v in vars(self).items() if k not in self._REBUILT_ON_LOAD}
        return {"version": PICKLE_VERSION, "attributes": attributes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_pickle(state)
        vars(self).update(state["attributes"])


def check_agent(agent: object) -> None:
    """Refuses what is neither an agent nor a policy."""
    if isinstance(agent, type):
        raise TypeError(f"agent must be an object, not a class: write {agent.__name__}()")
    if isinstance(getattr(agent, "__self__", None), Agent):
        raise TypeError("agent must be the agent itself, not one of its methods")
    if not isinstance(agent, Agent) and not callable(agent):
        raise TypeError(
            "agent must be one of game2048.agents or a function policy(obs, mask), "
            f"got {type(agent).__name__}"
        )


def _checked_actions(actions: ArrayLike, values_shape: tuple[int, ...]) -> NDArray[np.int64]:
    *shape, count = values_shape
    chosen = np.asarray(actions)
    if chosen.dtype == object:
        chosen = np.array(chosen.tolist())
    if chosen.size and chosen.dtype.kind not in "iu":
        raise TypeError(f"actions must hold integers, got dtype {chosen.dtype}")
    if (strays := chosen[(chosen < 0) | (chosen >= count)]).size:
        raise ValueError(f"actions must be from 0 to {count - 1}, got {strays[0]}")
    if chosen.shape not in ((), tuple(shape)):
        raise ValueError(
            f"the shape of actions must be () for one action, or {tuple(shape)} for one a "
            f"position, got {chosen.shape}"
        )
    return np.broadcast_to(chosen.astype(np.int64), shape)
