"""The rules in plain XLA, by the algorithm of src/game2048/kernel.

Boards are held as *planes*, of shape `(rows, columns, ...)`, so that each operation works on one
cell of all games. Nothing branches, gathers or mixes two games.
"""

import functools
import itertools
import operator
from collections.abc import Iterable

import jax.numpy as jnp
import numpy as np
from jax import Array

from .._games.game2048.rules import Action
from ._stream import choose, happens

MAX_EXPONENT = 48
"""No game reaches a higher one. Both back ends read a higher one as this."""


def from_boards(exponents: Array) -> Array:
    return jnp.moveaxis(jnp.minimum(exponents, MAX_EXPONENT), (-2, -1), (0, 1))


def to_boards(planes: Array) -> Array:
    return jnp.moveaxis(planes, (0, 1), (-2, -1))


def legal_moves(planes: Array) -> list[Array]:
    """For each action, the games in which it changes the board."""

    def can_move(to: Array, tile: Array) -> Array:
        return ((tile != 0) & ((to == 0) | (to == tile))).any((0, 1))

    upper, lower, left, right = planes[:-1], planes[1:], planes[:, :-1], planes[:, 1:]
    pairs = (upper, lower), (right, left), (lower, upper), (left, right)
    return [can_move(*pair) for pair in pairs]


def slide(planes: Array, actions: Array, chain: bool) -> tuple[Array, Array]:
    """The planes after each game's move, and the tiles that it made.

    Those are exponents or 0, along a first axis, line by line from the wall. An action outside
    0 to 3 moves nothing.
    """
    vertical = (actions == Action.UP.value) | (actions == Action.DOWN.value)
    horizontal = (actions == Action.LEFT.value) | (actions == Action.RIGHT.value)
    backwards = (actions == Action.DOWN.value) | (actions == Action.RIGHT.value)
    if planes.shape[0] == planes.shape[1]:
        turned = where(horizontal, planes.swapaxes(0, 1), planes)
        slid, made = _slide_columns(turned, vertical | horizontal, backwards, chain)
        return where(horizontal, slid.swapaxes(0, 1), slid), made
    # A rectangle's transpose has another shape, so each axis takes a pass.
    planes, made_in_columns = _slide_columns(planes, vertical, backwards, chain)
    turned, made_in_rows = _slide_columns(planes.swapaxes(0, 1), horizontal, backwards, chain)
    return turned.swapaxes(0, 1), jnp.concatenate([made_in_columns, made_in_rows])


def where(games: Array, chosen: Array, otherwise: Array | int) -> Array:
    """Takes `chosen` in these games. Its last axes are theirs."""
    return jnp.where(jnp.broadcast_to(games, chosen.shape), chosen, otherwise)


def _slide_columns(
    planes: Array, moving: Array, backwards: Array, chain: bool
) -> tuple[Array, Array]:
    line = _close_gaps(list(where(backwards, planes[::-1], planes)))
    made = []
    for near, far in itertools.pairwise(range(len(line))):
        merging = (line[near] != 0) & (line[near] == line[far])
        # In a chain the new tile takes the far cell, where the next tile meets it.
        grows, goes = (far, near) if chain else (near, far)
        line[grows], line[goes] = line[grows] + merging, jnp.where(merging, 0, line[goes])
        made.append(jnp.where(merging, line[grows], 0))
    slid, tiles = jnp.stack(_close_gaps(line)), jnp.stack(made, 1)
    slid = where(moving, where(backwards, slid[::-1], slid), planes)
    return slid, where(moving, jnp.concatenate(list(tiles)), 0)


def _close_gaps(line: list[Array]) -> list[Array]:
    """Moves the tiles towards index 0. It starts at the far end, so one pass is enough."""
    for gap in reversed(range(len(line) - 1)):
        is_gap = line[gap] == 0
        successors: list[Array | int] = [*line[gap + 1 :], 0]
        line[gap:] = [
            jnp.where(is_gap, successor, cell)
            for cell, successor in zip(line[gap:], successors, strict=True)
        ]
    return line


def spawn(
    planes: Array,
    draws: Array,
    four_chances: Array,
    spawning: Array | bool = True,
    fours: Array | bool = False,
) -> Array:
    """Adds a tile in each `spawning` game that has an empty cell. In `fours` it is a 4."""
    is_empty = planes == 0
    # The empty cells before each cell of its row, and then before each row.
    *in_row, in_rows = _running_sums(is_empty.astype(np.uint8).swapaxes(0, 1))
    *above, count = _running_sums(in_rows.astype(np.uint32))
    ranks = jnp.stack(above).astype(np.uint8)[:, None] + jnp.stack(in_row, 1)

    rank, remainder = choose(draws, count)
    tile = (1 + (happens(remainder, four_chances) | fours).astype(np.uint8)) * spawning
    is_chosen = is_empty & (ranks == rank.astype(np.uint8)[None, None])
    return jnp.where(is_chosen, tile[None, None], planes)


def place(planes: Array, outcomes: Array) -> Array:
    """Adds the tile with this index in each game where its cell is on the board, and empty."""
    rows, columns, *games = planes.shape
    cells = np.arange(rows * columns, dtype=outcomes.dtype).reshape(
        rows, columns, *[1] * len(games)
    )
    is_chosen = (cells == outcomes[None, None] // 2) & (planes == 0)
    return jnp.where(is_chosen, (1 + outcomes % 2).astype(np.uint8)[None, None], planes)


def _running_sums(rows: Array) -> list[Array]:
    return list(itertools.accumulate(rows, initial=0 * rows[0]))


def total(rows: Iterable[Array]) -> Array:
    return functools.reduce(operator.add, rows)


def points(made: Array, half_points: bool) -> tuple[Array, Array]:
    """The points for these tiles: wrapped to int32, and as the nearest float32."""
    powers = made.astype(np.uint32) - half_points
    values = jnp.where(made == 0, 0, jnp.uint32(1))
    # Two digits of 24 bits, since a float32 holds each exactly, and their sum rounds only once.
    low = total(jnp.where(powers < 24, values << powers, 0))
    high = total(values << (powers - 24)) + (low >> 24)
    low &= 0xFFFFFF
    rounded = high.astype(np.float32) * 2**24 + low.astype(np.float32)
    return (high << 24 | low).astype(np.int32), rounded
