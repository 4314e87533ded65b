"""The bases of the agents that are nothing but their arguments."""

import copy
import operator
from typing import Any

import numpy as np

from .. import _core
from .._common.types import Seed
from .._games.game2048.rules import checked_rules
from ._agent import Agent

# As the default of `rules`: the agent is given none.
NO_RULES: Any = None


class Untrained(Agent):
    """An agent that is a frozen dataclass of its arguments."""

    _was_given_rules = False

    def __post_init__(self) -> None:
        is_given = self.rules is not NO_RULES
        rules = self.rules if is_given else self._network_arguments().get("rules", "classic")
        vars(self).update(rules=checked_rules(rules), _was_given_rules=is_given)
        self._native  # noqa: B018 (building it checks the arguments)
        if checked_rules(self.rules).combo:
            self._check_serves(self._env_arguments().get("size", (4, 4)))

    def _network_arguments(self) -> dict[str, Any]:
        """The board and the rules of the network that it searches with, if they are known."""
        return {}

    def _env_arguments(self) -> dict[str, Any]:
        return self._network_arguments() | {"rules": self.rules}

    def _keeps_its_rules(self) -> bool:
        return self._was_given_rules


class Sampling(Untrained):
    """One that makes random choices."""

    seed: Seed | None
    _draws: np.random.PCG64

    def __post_init__(self) -> None:
        super().__post_init__()
        seed = None if self.seed is None else _core.game_seeds(self.seed, 1)[0]
        vars(self)["_draws"] = np.random.PCG64(seed)

    def _next_seed(self) -> int:
        return operator.index(self._draws.random_raw())

    def __copy__(self) -> "Sampling":
        """The copy makes the same draws, and leaves the original's alone."""
        twin = super().__copy__()
        vars(twin)["_draws"] = copy.deepcopy(self._draws)
        return twin
