"""2048 as pure functions, for loops under `jax.jit`. Needs the extra `jax`."""

from .._common import pickles as _pickles
from .._common.extras import require as _require

_require("jax", extra="jax")

from ._arrays import afterstates, chance_logits, encode, legal_moves, orient, place, slide  # noqa: E402
from ._env import Game2048  # noqa: E402
from ._state import State  # noqa: E402

__all__ = [
    "Game2048",
    "State",
    "afterstates",
    "chance_logits",
    "encode",
    "legal_moves",
    "orient",
    "place",
    "slide",
]

_pickles.claim_exports(__name__)
