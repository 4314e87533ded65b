"""Stateless functions on exponents of shape `(..., rows, columns)`."""

import functools
import math
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .._games.game2048.arrays import spawn_outcomes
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
    spawn_outcomes(np.zeros((0, rows, columns), np.uint8), rules=rules)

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
    chosen = _checks.one_for_each_or_all("outcomes", chosen, boards)[..., None, None]
    cells = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    is_chosen = (jnp.broadcast_to(cells, boards.shape) == chosen // 2) & (boards == 0)
    return jnp.where(is_chosen, (1 + chosen % 2).astype(np.uint8), boards)
