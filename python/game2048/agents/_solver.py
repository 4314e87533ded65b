"""Perfect play on small boards."""

from functools import cached_property
from typing import Any

from .. import _core
from .._common.progress import ProgressBar
from .._common.types import Size
from .._games.game2048.rules import RulesLike, checked_rules, native_rules
from ._agent import Agent


class Solution(Agent):
    """Perfect play, from `solve`. Its action values are the expected points still to come.

    Summed over a game, its `regret`s estimate how far a policy's mean score is below
    `expected_score`.

    A position that no game reaches is refused. A pickle holds no values: loading solves again.

    Attributes:
        size: The board, as `(rows, columns)`.
        rules: The rule set.
        num_states: The positions with the player to move, each symmetry class counted once.
        num_afterstates: Those after a move and before its new tile, counted likewise.
        expected_score: The mean score of perfect play.
    """

    _REBUILT_ON_LOAD = ("_native", "_solved")

    def __init__(self, size: Size, *, rules: RulesLike = "classic", progress: bool = True) -> None:
        self.size, self.rules = _core.check_size(size), checked_rules(rules)
        self._solve(progress)

    def _solve(self, progress: bool) -> None:
        with ProgressBar("solving", _core.Solution.steps(self.size), progress) as bar:
            self._solved = _core.Solution(self.size, native_rules(self.rules), bar.update)
        self.num_states, self.num_afterstates, self.expected_score = self._solved.totals()

    @cached_property
    def _native(self) -> _core.Agent:
        return self._solved.agent()

    def _env_arguments(self) -> dict[str, Any]:
        return {"size": self.size, "rules": self.rules}

    def _keeps_its_rules(self) -> bool:
        return False  # and it then refuses any others

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._solve(progress=True)

    def __repr__(self) -> str:
        return (
            f"<Solution of {self.size[0]}x{self.size[1]}: {self.num_states:,} states, "
            f"expected score {self.expected_score:.4f}>"
        )


def solve(size: Size, *, rules: RulesLike = "classic", progress: bool = True) -> Solution:
    """Perfect play on a board of up to nine cells: 2x2, 2x3, 2x4 or 3x3, either way round."""
    return Solution(size, rules=rules, progress=progress)
