"""The settings for each game, as a state holds them."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.core import Tracer

from .._games.game2048.envs import VecGame2048
from . import _checks
from ._settings import Settings
from ._stream import chance


def read(
    settings: Settings, games: tuple[int, ...], four_probability: Any, target: Any
) -> tuple[Array, Array]:
    """The chances of a 4 and the targets' exponents. One that is not given is the settings'."""
    fours = settings.rules.four_probability if four_probability is None else four_probability
    fours = _checked(settings, games, "four_probability", fours)
    targets = _checked(settings, games, "target", settings.target if target is None else target)
    if isinstance(fours, Tracer):
        fours = jnp.nan_to_num(fours.astype(jnp.result_type(fours, np.float32))).clip(0, 1)
    else:
        fours = fours.astype(np.float64)
    if isinstance(targets, Tracer):
        exponents = 8 * targets.dtype.itemsize - lax.clz(jnp.maximum(targets, 2) - 1)
    else:
        exponents = np.log2(targets.astype(np.float64))
    return jnp.asarray(chance(fours)), jnp.asarray(exponents.astype(np.uint8))


def _checked(settings: Settings, games: tuple[int, ...], name: str, value: Any) -> Any:
    is_traced = any(isinstance(leaf, Tracer) for leaf in jax.tree.leaves(value))
    array = jnp.asarray(value) if is_traced else np.asarray(value)
    if array.ndim:
        _checks.one_for_each(name, array.shape, games)
    # The engine judges what is known, and of a traced array only its type.
    known = (
        np.full(1, 64 if name == "target" else 0, array.dtype) if is_traced else np.unique(array)
    )
    if known.size:
        envs = VecGame2048(len(known), 2, stop_at_target=settings.stop_at_target, threads=1)
        envs.reset(seed=0, options={name: known})
    return array
