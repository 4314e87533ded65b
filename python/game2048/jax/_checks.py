"""Arguments. Shapes and dtypes are checked on tracing, and contents unless they are traced."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.core import Tracer

from .. import _core
from ._planes import MAX_EXPONENT
from ._state import State, layout
from ._stream import folded
from ._uint64 import Uint64

NO_ACTION = 4
_MAX_STATE_EXPONENT = MAX_EXPONENT + 4
"""What a step can make: a row of 16 of the largest tiles, merged into one."""


def _integers(name: str, value: Any) -> Any:
    """A JAX array if it holds any, and otherwise NumPy's, which keeps 64 bits."""
    if isinstance(value, State):
        raise TypeError(f"{name} must be an array of integers, got a State: pass one of its fields")
    is_jax = any(isinstance(leaf, Array) for leaf in jax.tree.leaves(value))
    try:
        array = jnp.asarray(value) if is_jax else np.asarray(value)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be an array of integers: {error}") from None
    if not jnp.issubdtype(array.dtype, np.integer):
        raise TypeError(f"{name} must be integers, got {array.dtype}")
    return array


def indices(name: str, value: Any, count: int) -> Array:
    """As int32, with `count` in place of any that is out of range."""
    array = _integers(name, value)
    module: Any = jnp if isinstance(array, Array) else np
    fits = (array >= 0) & (array <= min(count - 1, np.iinfo(array.dtype).max))
    return jnp.asarray(module.where(fits, array.astype(np.int32), count), np.int32)


def exponents(name: str, value: Any) -> Array:
    array = _integers(name, value)
    if array.ndim < 2:
        raise ValueError(f"{name} must have the shape (..., rows, columns), got {array.shape}")
    try:
        _core.check_size(array.shape[-2:])
    except ValueError:
        raise ValueError(
            f"{name} must have from 2 to 16 rows and columns, got the shape {array.shape}"
        ) from None
    # Under `jit`, a list of known arrays has just become one traced array.
    for part in jax.tree.leaves(value if isinstance(array, Tracer) else array):
        _check_known_exponents(name, part, MAX_EXPONENT)
    return jnp.asarray(array.clip(0, MAX_EXPONENT).astype(np.uint8))


def _check_known_exponents(name: str, array: Any, highest: int) -> None:
    if isinstance(array, Tracer):
        return
    # In NumPy, since `jit` traces JAX's operations even on an array that is known.
    is_spread = isinstance(array, Array) and not array.is_fully_addressable
    parts = [shard.data for shard in array.addressable_shards] if is_spread else [array]
    for part in map(np.asarray, parts):
        least, most = part.min(initial=0), part.max(initial=0)
        if least < 0 or most > highest:
            raise ValueError(
                f"{name} must be from 0 to {highest} (a tile's log2, not its value), "
                f"got {least or most}"
            )


def one_for_each(name: str, shape: tuple[int, ...], games: tuple[int, ...]) -> None:
    if shape != games:
        raise ValueError(f"{name} must have the shape {games}, one for each game, got {shape}")


def one_for_each_or_all(name: str, array: Array, boards: Array) -> Array:
    if array.ndim:
        one_for_each(name, array.shape, boards.shape[:-2])
    return jnp.broadcast_to(array, boards.shape[:-2])


def seeds(key: Any) -> Uint64:
    is_key = isinstance(key, Array) and jnp.issubdtype(key.dtype, jax.dtypes.prng_key)
    words = jax.random.key_data(key) if is_key else key
    if not isinstance(words, Array | np.ndarray) or words.dtype != np.uint32:
        got = getattr(key, "dtype", type(key).__name__)
        raise TypeError(f"key must be from jax.random.key, or uint32 of shape (..., 2), got {got}")
    if words.shape[-1:] == (2,):
        return Uint64(jnp.asarray(words[..., 0]), jnp.asarray(words[..., 1]))
    usual = jax.eval_shape(lambda: jax.random.key_data(jax.random.key(0))).shape
    if not is_key and words.shape[-1:] != usual:
        raise ValueError(
            "key must have two words, or as many as the keys of JAX's default generator, "
            f"got words of the shape {words.shape}"
        )
    return folded(jnp.asarray(words))


def games_of(state: Any, size: tuple[int, int]) -> tuple[int, ...]:
    """The leading axes of a state whose fields all fit these boards."""
    if not isinstance(state, State):
        raise TypeError(f"state must be a State from init or step, got {type(state).__name__}")
    games: tuple[int, ...] = np.shape(state.exponents)[:-2]
    for name, (dtype, shape) in layout(size, state._target is not None).items():
        field = getattr(state, name)
        if (got := getattr(field, "dtype", type(field).__name__)) != np.dtype(dtype):
            raise TypeError(f"state.{name} must be an array of {dtype}, got {got}")
        if field.shape != games + shape:
            raise ValueError(f"state.{name} must have the shape {games + shape}, got {field.shape}")
    _check_known_exponents("state.exponents", state.exponents, _MAX_STATE_EXPONENT)
    return games
