"""Reference agents, and what `game2048.evaluate` and `game2048.solve` return."""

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

# Pickles name a class by its module, and must outlive the private ones.
for _name in __all__:
    globals()[_name].__module__ = __name__
