"""What all agents share."""

import math
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._common.pickles import PICKLE_VERSION, check_pickle
from .._common.progress import ProgressBar
from .._envs.single import SingleEnv
from .._games.game2048.rules import RulesLike, checked_rules, native_rules


class Agent:
    """The base of the native agents. Positions are exponents of shape `(..., rows, columns)`.

    Attributes:
        game: `"2048"`; `Random` and `Greedy` also play `"match3"`, whose positions are kinds.
        rules: The rules of 2048 that it plays by.
    """

    _GAMES: ClassVar[tuple[str, ...]] = ("2048",)
    game: str = "2048"
    rules: RulesLike = "classic"

    @cached_property
    def _native(self) -> _core.Agent:
        raise TypeError("Agent is only a base: for a policy of your own, write a function")

    def _next_seed(self) -> int:
        return 0

    def _env_arguments(self) -> dict[str, Any]:
        """Those of the game that the agent was made for."""
        return {"rules": self.rules}

    def _fitted(self, env: SingleEnv) -> "Agent":
        """This agent, or a twin that plays by `env`'s rules. It fails if there can be none."""
        wanted = {"game": env._GAME} | env._agent_arguments()
        if env._GAME not in self._GAMES:
            raise ValueError(
                f"{type(self).__name__} cannot play {env._GAME}: Random and Greedy can"
            )
        size = self._env_arguments().get("size", env._board_shape)
        if size != env._board_shape:
            ours, theirs = ("x".join(map(str, each)) for each in (size, env._board_shape))
            raise ValueError(f"the board's size must be {ours}, as the agent's is, got {theirs}")
        own = {name: getattr(self, name) for name in wanted} | {"rules": checked_rules(self.rules)}
        if all(own[name] == value for name, value in wanted.items()):
            return self
        twin = object.__new__(type(self))
        vars(twin).update(vars(self) | wanted)
        vars(twin).pop("_native", None)
        if type(self)._native is not Agent._native:
            twin._check_serves(size)
        return twin

    def _check_serves(self, size: tuple[int, int]) -> None:
        """Fails now, and not at the first move, if the agent cannot play by its rules."""
        self._native.act(np.zeros((0, *size), np.uint8), native_rules(self.rules), 0, bool)

    def _acts_natively(self) -> bool:
        """False for a subclass with an `act` of its own, which must be asked through it."""
        return type(self).act is Agent.act

    def act(self, exponents: ArrayLike) -> Any:
        """The move to play: an int for one position, and an int64 array for several.

        In match-3, `exponents` holds the kinds. It is 0 where no move is legal.
        """
        actions = self._ask(self._native.act, exponents)
        return actions if actions.ndim else int(actions)

    def action_values(self, exponents: ArrayLike) -> NDArray[np.float64]:
        """What each move is worth, as `(..., actions)`, with -inf for the illegal ones."""
        return self._ask(self._native.action_values, exponents)

    def _ask(self, method: Any, exponents: ArrayLike) -> NDArray[Any]:
        with ProgressBar("thinking", 1) as bar:

            def show(done: int) -> None:
                if done:
                    bar.update(done / math.prod(np.shape(exponents)[:-2]))

            answers: NDArray[Any] = method(
                exponents, native_rules(self.rules), self._next_seed(), show
            )
        return answers

    def __getstate__(self) -> dict[str, Any]:
        attributes = {
            k: v for k, v in vars(self).items() if k not in ("_native", "_network", "_solved")
        }
        return {"version": PICKLE_VERSION, "attributes": attributes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_pickle(state)
        vars(self).update(state["attributes"])
