"""The step as a JAX primitive: the Rust kernel on a CPU, and plain XLA elsewhere.

`jax.ffi.ffi_call` would be shorter, but XLA gathers the sharded operands of such a call, and its
results forget their sharding under `vmap`.
"""

import functools
import json
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.interpreters import batching, mlir

from .. import _core
from . import _xla
from ._settings import Settings
from ._state import State

_TARGET = "game2048_step"


class _Job(NamedTuple):
    settings: Settings
    structure: Any
    """Of the state and the outcomes."""
    has_tasks: bool
    has_outcomes: bool

    def as_json(self) -> str:
        autoreset = "same_step" if self.settings.autoreset else "disabled"
        return json.dumps([json.loads(self.settings.saved), autoreset, *self[2:]])


def step(settings: Settings, state: State, actions: Array, outcomes: Array | None) -> State:
    """As `_xla.step`, for uint8 actions and uint32 outcomes."""

    def typed_like_actions(field: Array) -> Array:
        # XLA drops this. It tells JAX that the results vary over the devices as the actions do.
        either = jnp.expand_dims(actions == 0, range(actions.ndim, field.ndim))
        return jnp.where(either, field, field)

    fields, structure = jax.tree.flatten((lax.stop_gradient(state), outcomes))
    job = _Job(settings, structure, state._target is not None, outcomes is not None)
    stepped: State = jax.tree.unflatten(
        structure, _step.bind(*map(typed_like_actions, fields), actions, job=job)
    )[0]
    return stepped


def _step_in_xla(*operands: Array, job: _Job) -> list[Array]:
    *fields, actions = operands
    state, outcomes = jax.tree.unflatten(job.structure, fields)
    return jax.tree.leaves((_xla.step(job.settings, state, actions, outcomes), outcomes))


_lower_to_xla = mlir.lower_fun(_step_in_xla)


@functools.cache
def _register_kernel() -> bool:
    """Whether XLA takes the kernel. It refuses a version of its interface that it has dropped."""
    # Before the CPU's back end has started, JAX would put off the refusal, and then fail to start.
    jax.local_devices(backend="cpu")
    try:
        jax.ffi.register_ffi_target(_TARGET, _core.xla_step_handler(), platform="cpu")
    except jax.errors.JaxRuntimeError as refusal:
        warnings.warn(
            "This JAX cannot call the kernel of game2048, so the same games run more slowly, as "
            f"with backend='xla'. Upgrade game2048. {refusal}",
            RuntimeWarning,
            stacklevel=1,
        )
        return False
    return True


def _lower_for_cpu(context: mlir.LoweringRuleContext, *operands: Any, job: _Job) -> Any:
    # An exported function may run in a process that has not registered the kernel.
    if context.module_context.lowering_parameters.for_export or not _register_kernel():
        return _lower_to_xla(context, *operands, job=job)
    *shapes, games = (getattr(aval, "shape", ()) for aval in context.avals_in)
    batch_axes = ir.DictAttr.get({"num_batch_dims": ir.StringAttr.get(str(len(games)))})
    lowering = jax.ffi.ffi_lowering(
        _TARGET,
        operand_output_aliases={field: field for field in range(len(shapes))},
        extra_attributes={
            "mhlo.frontend_attributes": batch_axes,
            "sdy.sharding_rule": ir.Attribute.parse(_sharding_rule(shapes, games)),
        },
    )
    return lowering(context, *operands, job=job.as_json())


def _sharding_rule(shapes: Sequence[tuple[int, ...]], games: tuple[int, ...]) -> str:
    """Tells XLA's partitioner, in its einsum notation, that all arrays share the games' axes."""
    sizes: dict[str, int] = {}

    def new_axes(shape: tuple[int, ...]) -> list[str]:
        for size in shape:
            index = len(sizes)
            sizes[chr(ord("i") + index) if index < 18 else f"z_{index - 17}"] = size
        return list(sizes)[len(sizes) - len(shape) :]

    def arrays(shapes: Sequence[tuple[int, ...]]) -> str:
        axes = (shared + new_axes(shape[len(games) :]) for shape in shapes)
        return ", ".join(f"[{', '.join(each)}]" for each in axes)

    shared = new_axes(games)
    mapping = f"({arrays([*shapes, games])})->({arrays(shapes)})"
    listed = ", ".join(f"{axis}={size}" for axis, size in sizes.items())
    return f"#sdy.op_sharding_rule<{mapping} {{{listed}}}, custom>"


def _step_batch(
    operands: Sequence[Array], axes: Sequence[int | None], *, job: _Job
) -> tuple[Sequence[Array], list[int]]:
    """Under `vmap`, the new axis is one more leading axis."""
    pairs = list(zip(operands, axes, strict=True))
    size = next(operand.shape[axis] for operand, axis in pairs if axis is not None)
    operands = [batching.bdim_at_front(operand, axis, size) for operand, axis in pairs]
    results = _step.bind(*operands, job=job)
    return results, [0] * len(results)


_step = Primitive(_TARGET)
_step.multiple_results = True
# Callers jit it, so this runs only under `jax.disable_jit`.
_step.def_impl(_step_in_xla)
_step.def_abstract_eval(lambda *avals, job: avals[:-1])
batching.primitive_batchers[_step] = _step_batch
mlir.register_lowering(_step, _lower_to_xla)
mlir.register_lowering(_step, _lower_for_cpu, platform="cpu")
jax.ffi.register_ffi_target_as_batch_partitionable(_TARGET)
