"""Unsigned 64-bit integers as pairs of words, since JAX has none outside its 64-bit mode."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array, lax


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Uint64:
    """Arithmetic wraps, and a shift by 64 bits or more gives 0."""

    high: Array
    low: Array

    @classmethod
    def of(cls, number: int) -> "Uint64":
        return cls(*(jnp.uint32(word) for word in divmod(number, 2**32)))

    def __add__(self, other: "Uint64") -> "Uint64":
        low = self.low + other.low
        return Uint64(self.high + other.high + (low < self.low), low)

    def __sub__(self, other: "Uint64") -> "Uint64":
        return Uint64(self.high - other.high - (self.low < other.low), self.low - other.low)

    def __mul__(self, other: "Uint64") -> "Uint64":
        crossed = self.high * other.low + self.low * other.high
        return Uint64(high_product(self.low, other.low) + crossed, self.low * other.low)

    def __xor__(self, other: "Uint64") -> "Uint64":
        return Uint64(self.high ^ other.high, self.low ^ other.low)

    def __lt__(self, other: "Uint64") -> Array:
        return (self.high < other.high) | (self.high == other.high) & (self.low < other.low)

    # XLA shifts a word to 0 by any count beyond 31, which the wrapped negative counts are too.
    def __lshift__(self, bits: Array | int) -> "Uint64":
        bits = jnp.uint32(bits)
        carried = self.low >> (32 - bits) | self.low << (bits - 32)
        return Uint64(self.high << bits | carried, self.low << bits)

    def __rshift__(self, bits: Array | int) -> "Uint64":
        bits = jnp.uint32(bits)
        carried = self.high << (32 - bits) | self.high >> (bits - 32)
        return Uint64(self.high >> bits, self.low >> bits | carried)

    def leading_zeros(self) -> Array:
        return jnp.where(self.high == 0, 32 + lax.clz(self.low), lax.clz(self.high))


def high_product(a: Array, b: Array) -> Array:
    """The upper word of two words' product."""
    half = 0xFFFF
    middle = (a >> 16) * (b & half) + ((a & half) * (b & half) >> 16)
    carry = (a & half) * (b >> 16) + (middle & half)
    return (a >> 16) * (b >> 16) + (middle >> 16) + (carry >> 16)
