"""The bases of the agents that are nothing but their arguments."""

import copy
import operator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import _core
from .._common.types import Seed
from .._games.game2048.rules import Rules, checked_rules
from ._agent import Agent

# As the default of `rules`: the agent is given none.
NO_RULES: Any = None


@dataclass(frozen=True, eq=False)
class Untrained(Agent):
    """An agent that is a frozen dataclass of its arguments."""

    # The very object in `rules`, if the agent was given none. `dataclasses.replace` passes both
    # on, and its result must not take them for given either.
    _assumed_rules: Rules | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        is_given = self.rules is not NO_RULES and self.rules is not self._assumed_rules
        rules = checked_rules(self.rules if is_given else self._default_rules())
        vars(self).update(rules=rules, _assumed_rules=None if is_given else rules)
        self._native  # noqa: B018 (building it checks the arguments)
        if checked_rules(self.rules).combo:
            self._check_serves(self._env_arguments().get("size", (4, 4)))

    def _network_arguments(self) -> dict[str, Any]:
        """The board and the rules of the network that it searches with, if they are known."""
        return {}

    def _default_rules(self) -> Rules:
        return checked_rules(self._network_arguments().get("rules", "classic"))

    def _env_arguments(self) -> dict[str, Any]:
        return self._network_arguments() | {"rules": self.rules}

    def _keeps_its_rules(self) -> bool:
        if "_assumed_rules" not in vars(self):  # A pickle of 0.1.0 does not say.
            return self.rules != self._default_rules()
        return self._assumed_rules is None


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
