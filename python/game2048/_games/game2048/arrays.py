"""Stateless functions on exponents of shape `(..., rows, columns)`, each from 0 to 48."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ... import _core
from ..._common.types import Encoding, Seed, Size
from .rules import RulesLike, native_rules


def slide(
    exponents: ArrayLike, actions: ArrayLike, *, rules: RulesLike = "classic"
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Each position after its move, before a tile appears, and the move's points.

    `actions` is one action for all positions, or one for each. An illegal move gives the
    position itself and no points.
    """
    return _core.slide(exponents, actions, native_rules(rules))


def afterstates(
    exponents: ArrayLike, *, rules: RulesLike = "classic"
) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.bool_]]:
    """`slide` by all four moves: `(after (..., 4, R, C), points (..., 4), legal (..., 4))`."""
    return _core.afterstates(exponents, native_rules(rules))


def legal_moves(exponents: ArrayLike, *, rules: RulesLike = "classic") -> NDArray[np.bool_]:
    """Which moves change each position, as `(..., 4)`."""
    return _core.legal_moves(exponents, native_rules(rules))


def spawn_outcomes(
    after: ArrayLike, *, rules: RulesLike = "classic"
) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """Every way for a tile to appear: `(exponents (..., 2RC, R, C), probabilities (..., 2RC))`.

    Each cell in row-major order has a 2, then a 4. A taken cell gives the position itself,
    with probability 0.
    """
    return _core.spawn_outcomes(after, native_rules(rules))


def spawn(after: ArrayLike, seed: Seed, *, rules: RulesLike = "classic") -> NDArray[np.uint8]:
    """The positions with one sampled new tile each. A full board stays as it is."""
    return _core.spawn(after, seed, native_rules(rules))


def place(after: ArrayLike, outcomes: ArrayLike) -> NDArray[np.uint8]:
    """The positions with the new tiles that have these indices in `spawn_outcomes`.

    `outcomes` is one for all positions, or one for each. An occupied cell is an error.
    """
    return _core.place(after, outcomes)


def orient(
    exponents: ArrayLike, symmetry: ArrayLike | None = None
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """One image of each position: `(images (..., R, C), actions (..., 4))`.

    A position's move `a` is move `actions[..., a]` on its image. `symmetry` is an index into
    `symmetries`, for all positions or for each. `None` gives the canonical image, which is the
    same for all images of a position, and has the large tiles towards the top left.
    """
    return _core.orient(exponents, symmetry)


def symmetries(
    exponents: ArrayLike, *, rules: RulesLike = "classic"
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The reflections and rotations: `(images (..., S, R, C), actions (S, 4))`.

    S is 8, or 4 on a rectangle, and the identity is first. Move `a` on the input is move
    `actions[s, a]` on image `s`, so `image_policy[actions[s]] = policy`.
    """
    return _core.symmetries(exponents, native_rules(rules))


def encode(
    exponents: ArrayLike,
    obs: Encoding,
    flatten: bool = False,
    dtype: DTypeLike | None = None,
    *,
    rules: RulesLike = "classic",
) -> NDArray[Any]:
    """The observations that an environment with these arguments gives for these positions."""
    return _core.encode(exponents, obs, flatten, dtype, native_rules(rules))


def decode(
    observation: ArrayLike | Mapping[str, ArrayLike],
    obs: Encoding,
    size: Size = 4,
    *,
    rules: RulesLike = "classic",
) -> NDArray[np.uint8]:
    """Exponents from observations in the encoding `obs`: flat or not, masked or not, any dtype.

    The last one-hot plane gives its own exponent, though it also stands for higher ones.
    """
    if isinstance(observation, Mapping) and "observations" in observation:
        observation = observation["observations"]
    return _core.decode(observation, obs, size, native_rules(rules))
