"""Reference agents, and what `evaluate` and `solve` return."""

from .._common import pickles as _pickles
from ._agent import Agent
from ._baselines import Greedy, Random
from ._expectimax import Expectimax
from ._expert import Expert
from ._history import History
from ._mcts import MCTS
from ._monte_carlo import MonteCarlo
from ._ntuple import NTuple
from ._report import Comparison, Report
from ._solver import Solution

__all__ = [
    "MCTS",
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
]

_pickles.claim_exports(__name__)
