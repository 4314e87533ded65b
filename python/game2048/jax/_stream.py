"""The random stream, as docs/random-stream.md specifies it."""

from typing import Any, NamedTuple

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


def chance(probability: Any) -> Any:
    """In units of 2**-31, rounded as the engine does. It takes NumPy's floats or JAX's."""
    halves = (probability * 2.0**31 % 1 >= 0.5).astype(np.uint32)
    return (probability * 2.0**31).astype(np.uint32) + halves


def happens(draws: Array, chances: Array) -> Array:
    return draws >> 1 < chances


def folded(words: Array) -> Uint64:
    """A seed from a key that has other than two words."""
    seed = Uint64.of(0)
    for word in jnp.moveaxis(words, -1, 0):
        seed = _mix(seed + Uint64(jnp.uint32(1), word))
    return seed
