"""Stateless functions on exponents of shape `(..., rows, columns)`."""

import functools
import math
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.core import Tracer
from numpy.typing import DTypeLike

from .._common.types import Encoding
from .._games.game2048 import arrays
from .._games.game2048.rules import Rules, RulesLike, checked_rules
from . import _checks, _planes

ArrayLike: TypeAlias = Any
"""A JAX array, or whatever NumPy reads as one."""

IMPOSSIBLE = -1e9
"""The logit of probability 0. A full board has no other, and -inf would give NaN in a softmax."""


def slide(
    exponents: ArrayLike, actions: ArrayLike, *, rules: RulesLike = "classic"
) -> tuple[Array, Array]:
    """Each position after its move, before a tile appears, and the move's points as int32.

    `actions` is one action for all positions, or one for each. An illegal move, or an action
    outside 0 to 3, gives the position itself and no points.
    """
    boards = _checks.exponents("exponents", exponents)
    moves = _checks.indices("actions", actions, _checks.NO_ACTION)
    moves = _checks.one_for_each_or_all("actions", moves, boards)
    after, points = _slide(boards, moves, checked_rules(rules))
    return after, points


@functools.partial(jax.jit, static_argnames="rules")
def _slide(boards: Array, actions: Array, rules: Rules) -> tuple[Array, Array]:
    actions += 0 * boards[..., 0, 0]  # so that they are sharded as the boards are
    planes, made = _planes.slide(_planes.from_boards(boards), actions, rules.chain_merges)
    return _planes.to_boards(planes), _planes.points(made, rules.half_points)[0]


def afterstates(
    exponents: ArrayLike, *, rules: RulesLike = "classic"
) -> tuple[Array, Array, Array]:
    """`slide` by all four moves: `(after (..., 4, R, C), points (..., 4), legal (..., 4))`."""
    boards = _checks.exponents("exponents", exponents)
    each_move = jax.vmap(functools.partial(slide, boards, rules=rules), out_axes=(-3, -1))
    after, points = each_move(jnp.arange(4))
    return after, points, legal_moves(boards)


def legal_moves(exponents: ArrayLike, *, rules: RulesLike = "classic") -> Array:
    """Which moves change each position, as bool `(..., 4)`."""
    checked_rules(rules)
    planes = _planes.from_boards(_checks.exponents("exponents", exponents))
    return jnp.stack(_planes.legal_moves(planes), -1)


def chance_logits(after: ArrayLike, *, rules: RulesLike = "classic") -> Array:
    """The log-probability of each way for a tile to appear, as float32 `(..., 2RC)`.

    Each cell in row-major order has a 2, then a 4. What cannot happen has the logit -1e9.
    """
    boards, rules = _checks.exponents("after", after), checked_rules(rules)
    *games, rows, columns = boards.shape
    # This refuses the rules under which a board does not determine its next tile.
    arrays.spawn_outcomes(np.zeros((0, rows, columns), np.uint8), rules=rules)

    chances = (1 - rules.four_probability, rules.four_probability)
    tiles = np.array([math.log(each) if each else IMPOSSIBLE for each in chances], np.float32)
    is_empty = (boards == 0).reshape(*games, rows * columns)[..., None]
    count = jnp.maximum(is_empty.sum(-2, np.float32, keepdims=True), 1)
    logits = jnp.where(
        is_empty, jnp.broadcast_to(tiles, (*games, 1, 2)) - jnp.log(count), IMPOSSIBLE
    )
    return logits.reshape(*games, 2 * rows * columns)


def place(after: ArrayLike, outcomes: ArrayLike) -> Array:
    """Each position with the new tile that has this index in `chance_logits`.

    An index that is out of range, or that names a taken cell, gives the position itself.
    """
    boards = _checks.exponents("after", after)
    rows, columns = boards.shape[-2:]
    chosen = _checks.indices("outcomes", outcomes, 2 * rows * columns)
    chosen = _checks.one_for_each_or_all("outcomes", chosen, boards)
    return _planes.to_boards(_planes.place(_planes.from_boards(boards), chosen))


def orient(exponents: ArrayLike, symmetry: ArrayLike | None = None) -> tuple[Array, Array]:
    """One image of each position: `(images (..., R, C), actions (..., 4))`.

    It equals `game2048.orient`, with the actions as int32. A traced `symmetry` that is out of
    range gives the position itself.
    """
    boards = _checks.exponents("exponents", exponents)
    if symmetry is not None:
        if not any(isinstance(leaf, Tracer) for leaf in jax.tree.leaves(symmetry)):
            known = np.unique(symmetry)
            arrays.orient(np.zeros((len(known), *boards.shape[-2:]), np.uint8), known)
        symmetry = _checks.indices("symmetry", symmetry, 8)
        symmetry = _checks.one_for_each_or_all("symmetry", symmetry, boards)
    images, actions = _orient(boards, symmetry)
    return images, actions


@jax.jit
def _orient(boards: Array, symmetry: Array | None) -> tuple[Array, Array]:
    """By the algorithm of src/game2048/orientation.rs."""
    image = planes = _planes.from_boards(boards)
    rows, columns = planes.shape[:2]
    _, by_symmetry = arrays.symmetries(np.zeros((rows, columns), np.uint8))
    moves = by_symmetry.astype(np.int32).reshape(-1, *[1] * (boards.ndim - 2), 4)
    # Nothing is looked up by index, which JAX refuses on an explicitly sharded array.
    actions = 0 * boards[..., 0, :1].astype(np.int32) + moves[0]

    def rank(planes: Array) -> Array:
        quarter = planes[: (rows + 1) // 2, : (columns + 1) // 2]
        return jnp.concatenate([quarter.max((0, 1))[None], *planes])

    for index in range(1, len(moves)):
        offered = planes.swapaxes(0, 1) if index & 4 else planes
        offered = offered[:: -1 if index & 2 else 1, :: -1 if index & 1 else 1]
        if symmetry is None:
            new, old = rank(offered), rank(image)
            is_taken = (new > old).any(0) & ((new > old).argmax(0) == (new != old).argmax(0))
        else:
            is_taken = symmetry + 0 * boards[..., 0, 0] == index  # sharded as the boards are
        image = _planes.where(is_taken, offered, image)
        actions = jnp.where(is_taken[..., None], moves[index], actions)
    return _planes.to_boards(image), actions


def encode(
    exponents: ArrayLike,
    obs: Encoding,
    flatten: bool = False,
    dtype: DTypeLike | None = None,
    *,
    rules: RulesLike = "classic",
) -> Array:
    """The observations of these positions, as in `game2048.encode`. `"values"` are int32."""
    boards = _checks.exponents("exponents", exponents)
    one = arrays.encode(np.zeros(boards.shape[-2:], np.uint8), obs, flatten, dtype, rules=rules)
    observations: Array = encoded(boards, obs, bool(flatten), one.dtype == np.float32)
    return observations


@functools.partial(jax.jit, static_argnums=(1, 2, 3))
def encoded(exponents: Array, obs: Encoding, flatten: bool, float32: bool) -> Array:
    games, size, observations = exponents.shape[:-2], exponents.shape[-2:], exponents
    one = arrays.encode(np.zeros(size, np.uint8), obs, flatten)
    if obs == "onehot":
        planes = one.size // (size[0] * size[1])
        capped = jnp.minimum(exponents, planes - 1)
        observations = jax.nn.one_hot(capped, planes, dtype=np.uint8, axis=-3)
    elif obs == "values" and float32:
        # Written into the float's own exponent, which holds the tiles that int32 does not.
        powers = lax.bitcast_convert_type((exponents.astype(np.int32) + 127) << 23, np.float32)
        observations = jnp.where(exponents == 0, 0, powers)
    elif obs == "values":
        observations = (1 << exponents.astype(np.int32)) & ~1
    observations = observations.reshape(games + one.shape)
    return observations.astype(np.float32) if float32 else observations
