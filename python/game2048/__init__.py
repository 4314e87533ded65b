"""A fast and exact 2048 environment for reinforcement learning.

`Game2048` is one game and `VecGame2048` a native batch; both follow Gymnasium's interface, as do
`Match3` and `VecMatch3`. The functions work on arrays of positions, with no game around them.
`agents` has the baselines and search over your own network. `evaluate` scores a policy, `rollout`
collects its games, and `solve` gives perfect play on small boards. `play` gives a game to play in
a notebook. `text` has the game and puzzles for language models.
"""

import importlib as _importlib
import types as _types_module

from . import agents, text
from ._common import old_pickles as _old_pickles
from ._common import pickles as _pickles
from ._core import IllegalMoveError, __version__, game_seeds, simd_backend
from ._envs.replay import Replay
from ._games.game2048 import Game2048, VecGame2048
from ._games.game2048.arrays import (
    afterstates,
    decode,
    encode,
    legal_moves,
    orient,
    place,
    slide,
    spawn,
    spawn_outcomes,
    symmetries,
)
from ._games.game2048.parse import parse_board
from ._games.game2048.rules import Action, Rules
from ._games.match3 import Match3, VecMatch3
from ._play import play
from .agents._evaluation import evaluate, rollout
from .agents._solver import solve
from .agents._trajectories import Trajectories

__all__ = [
    "Action",
    "Game2048",
    "IllegalMoveError",
    "Match3",
    "Replay",
    "Rules",
    "Trajectories",
    "VecGame2048",
    "VecMatch3",
    "__version__",
    "afterstates",
    "agents",
    "decode",
    "encode",
    "evaluate",
    "game_seeds",
    "legal_moves",
    "orient",
    "parse_board",
    "place",
    "play",
    "rollout",
    "simd_backend",
    "slide",
    "solve",
    "spawn",
    "spawn_outcomes",
    "symmetries",
    "text",
]


def __getattr__(name: str) -> _types_module.ModuleType:
    """An adapter works without an import of its own, and loads its library only then."""
    if name in ("jax", "openenv", "sb3", "tianshou", "trl"):
        return _importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


_pickles.claim_exports(__name__)
_old_pickles.serve_old_names()
