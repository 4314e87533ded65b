"""A fast and exact 2048 environment for reinforcement learning.

`Game2048` is one game and `VecGame2048` a native batch; both follow Gymnasium's interface, as do
`Match3` and `VecMatch3`. The functions work on arrays of positions, with no game around them.
`agents` has the baselines and search over your own network. `evaluate` scores a policy, `rollout`
collects its games, and `solve` gives perfect play on small boards. `play` gives a game to play in
a notebook. `text` has the game and puzzles for language models.
"""

import importlib as _importlib
import typing as _typing

import gymnasium as _gymnasium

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
from ._games.game2048.rules import Action, Rules
from ._games.match3 import Match3, VecMatch3

if _typing.TYPE_CHECKING:
    from . import agents, text
    from ._games.game2048.parse import parse_board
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

# These load on first use, so that a worker that only steps games starts quickly.
_SUBMODULES = ("agents", "jax", "openenv", "sb3", "text", "tianshou", "trl")
_HOMES = {
    "Trajectories": ".agents._trajectories",
    "evaluate": ".agents._evaluation",
    "parse_board": "._games.game2048.parse",
    "play": "._play",
    "rollout": ".agents._evaluation",
    "solve": ".agents._solver",
}


def __getattr__(name: str) -> object:
    if name in _SUBMODULES:
        return _importlib.import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(_importlib.import_module(_HOMES[name], __name__), name)
    _pickles.claim_exports(__name__)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


_pickles.claim_exports(__name__)
_old_pickles.serve_old_names()
if "game2048/TextGame2048-v0" not in _gymnasium.registry:
    _gymnasium.register("game2048/TextGame2048-v0", entry_point="game2048.text:TextGame2048")
