"""The random stream, as docs/random-stream.md specifies it."""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from ._uint64 import Uint64, high_product

EPISODE, CLONE = 0, 3
"""The purposes for which a seed gives streams here."""


class Stream(NamedTuple):
    key: Array
    counter: Array

    @classmethod
    def derive(cls, seed: Uint64, purpose: int, index: Uint64) -> "Stream":
        position = index + Uint64.of(purpose * 2**56 + 1)
        bits = _mix(_mix(seed) + position * Uint64.of(0x9E3779B97F4A7C15))
        return cls(bits.high, bits.low)

    def peek(self) -> Array:
        """The next draw, which is not used up yet."""
        x = (self.counter ^ self.counter >> 17) * np.uint32(0xED5AD4BB) ^ self.key
        x = (x ^ x >> 11) * np.uint32(0xAC4C1B51)
        x = (x ^ x >> 15) * np.uint32(0x31848BAB)
        return x ^ x >> 14

    def advanced(self, drawing: Array | bool = True) -> "Stream":
        return Stream(
            self.key, jnp.where(drawing, self.counter + np.uint32(0x9E3779B9), self.counter)
        )


def _mix(x: Uint64) -> Uint64:
    x = (x ^ x >> 30) * Uint64.of(0xBF58476D1CE4E5B9)
    x = (x ^ x >> 27) * Uint64.of(0x94D049BB133111EB)
    return x ^ x >> 31


def choose(draws: Array, counts: Array) -> tuple[Array, Array]:
    """Splits each draw into a uniform choice among `counts`, and a remainder for `happens`."""
    return high_product(draws, counts), draws * counts


def happens(draws: Array, probability: float) -> Array:
    return draws >> 1 < np.uint32(math.floor(probability * 2**31 + 0.5))
