"""Sums of doubles, in integers.

The engine adds a reward table's entries as doubles, and rounds the sum to float32. JAX has no
doubles outside its 64-bit mode, and a TPU has none at all, so the same bits take these steps.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ._uint64 import Uint64

T = TypeVar("T")

_EXPONENT_OF_ZERO = -10_000


class Float64(NamedTuple):
    """`digits * 2**(exponent - 63)`. The first digit is bit 62, which leaves room for a carry."""

    negative: Array
    exponent: Array
    digits: Uint64


def sum_entries(table: Sequence[float], indices: Array, counted: Array) -> Array:
    """Adds the `counted` entries in order along the first axis, and gives float32."""
    entries = [_split(entry) for entry in (*table, 0.0)]
    indices = jnp.where(counted, jnp.minimum(indices, len(table) - 1), len(table))

    def look_up(index: Array) -> Float64:
        negative, exponent, high, low = (
            lax.select_n(index, *(jnp.full_like(index, entry, dtype) for entry in column))
            for column, dtype in zip(
                zip(*entries, strict=True), (bool, np.int32, np.uint32, np.uint32), strict=True
            )
        )
        return Float64(negative, exponent, Uint64(high, low))

    def add_entry(total: Float64, index: Array) -> tuple[Float64, None]:
        return _add(total, look_up(index)), None

    indices = indices.astype(np.int32)
    return _to_float32(lax.scan(add_entry, look_up(indices[0]), indices[1:])[0])


def _split(number: float) -> tuple[bool, int, int, int]:
    fraction, exponent = math.frexp(abs(number))
    high, low = divmod(int(fraction * 2**63), 2**32)
    return number < 0, exponent if number else _EXPONENT_OF_ZERO, high, low


def _select(condition: Array, chosen: T, otherwise: T) -> T:
    selected: T = jax.tree.map(lambda a, b: jnp.where(condition, a, b), chosen, otherwise)
    return selected


def _add(a: Float64, b: Float64) -> Float64:
    is_smaller = (a.exponent < b.exponent) | (a.exponent == b.exponent) & (a.digits < b.digits)
    a, b = _select(is_smaller, (b, a), (a, b))
    aligned = _shifted_right(b.digits, a.exponent - b.exponent)
    digits = _select(a.negative == b.negative, a.digits + aligned, a.digits - aligned)
    return _rounded(_normalised(a._replace(digits=digits)), 53)


def _shifted_right(digits: Uint64, bits: Array | int) -> Uint64:
    """The last bit remembers whether anything was lost, which decides a tie in rounding."""
    shifted = digits >> bits
    return Uint64(shifted.high, shifted.low | ((shifted << bits) < digits))


def _normalised(number: Float64) -> Float64:
    zeros = number.digits.leading_zeros().astype(np.int32)
    exponent = jnp.where(zeros == 64, _EXPONENT_OF_ZERO, number.exponent + 1 - zeros)
    digits = _shifted_right(number.digits << zeros, 1)
    return Float64(number.negative & (zeros < 64), exponent, digits)


def _rounded(number: Float64, precision: int) -> Float64:
    """To the nearest number with so many digits, and in a tie to the even one."""
    dropped = 63 - precision
    is_odd = (number.digits >> dropped) << 63 >> 63
    raised = number.digits + is_odd + Uint64.of(2 ** (dropped - 1) - 1)
    return _normalised(number._replace(digits=raised >> dropped << dropped))


def _to_float32(number: Float64) -> Array:
    """Like XLA's own arithmetic, it takes a subnormal result for 0."""
    negative, exponent, digits = _rounded(number, 24)
    biased = jnp.clip(exponent + 126, 0, 255).astype(np.uint32)
    fraction = jnp.where((biased == 0) | (biased == 255), 0, digits.high >> 7 & 0x7FFFFF)
    bits = negative.astype(np.uint32) << 31 | biased << 23 | fraction
    return lax.bitcast_convert_type(bits, np.float32)
