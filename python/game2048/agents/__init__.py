"""Reference agents, and what `game2048.evaluate` and `game2048.solve` return."""

from .._common import pickles as _pickles
from ._agent import Agent
from ._history import History
from ._ntuple import NTuple
from ._report import Report
from ._solver import Solution
from ._untrained import Expectimax, Greedy, MonteCarlo, Random

__all__ = [
    "Agent",
    "Expectimax",
    "Greedy",
    "History",
    "MonteCarlo",
    "NTuple",
    "Random",
    "Report",
    "Solution",
]

_pickles.claim_exports(__name__)
