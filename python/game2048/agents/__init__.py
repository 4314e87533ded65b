"""Reference agents, and what `evaluate`, `rollout` and `solve` return."""

from .._common import pickles as _pickles
from ._agent import Agent
from ._expectimax import Expectimax
from ._expert import Expert
from ._history import History
from ._ntuple import NTuple
from ._report import Comparison, Report
from ._solver import Solution
from ._trajectories import Trajectories
from ._untrained import Greedy, MonteCarlo, Random

__all__ = [
    "Agent",
    "Comparison",
    "Expectimax",
    "Expert",
    "Greedy",
    "History",
    "MonteCarlo",
    "NTuple",
    "Random",
    "Report",
    "Solution",
    "Trajectories",
]

_pickles.claim_exports(__name__)
