"""The state of some games."""

import dataclasses
from typing import Any, SupportsIndex

import jax
from jax import Array, export

from .._common.pickles import PICKLE_VERSION, check_pickle

_TASKS_VERSION = 2


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class State:
    """Some games, as a pytree of arrays that all have the same leading axes.

    Attributes:
        exponents: uint8 `(..., rows, columns)`: each tile's log2, and 0 for an empty cell.
        action_mask: bool `(..., 4)`: the legal moves.
        reward: float32: what the last step paid.
        terminated: bool: the last step ended the game.
        truncated: bool: the last step reached `max_episode_steps` or `max_illegal`.
        illegal: bool: the last step's action was illegal.
        score: int32: the episode's score.
        final_exponents: The board after the last step, before any autoreset.
        final_score: The score after the last step, before any autoreset.
    """

    # src/python/xla/mod.rs reads the fields in this order, and users store the leaves in it.
    exponents: Array
    action_mask: Array
    reward: Array
    terminated: Array
    truncated: Array
    illegal: Array
    score: Array
    final_exponents: Array
    final_score: Array
    _streak: Array
    _illegal_run: Array
    _steps_left: Array
    _seed_high: Array
    _seed_low: Array
    _episode: Array
    _stream_key: Array
    _stream_counter: Array
    # Both or neither: the chance of a 4 in units of 2**-31, and the target's exponent.
    _four_chance: Array | None = None
    _target: Array | None = None

    def replace(self, **fields: Any) -> "State":
        """A copy with these fields changed."""
        return dataclasses.replace(self, **fields)

    def __getstate__(self) -> dict[str, Any]:
        fields = {name: field for name, field in vars(self).items() if field is not None}
        return {"version": PICKLE_VERSION if self._target is None else _TASKS_VERSION, **fields}

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        if self._target is None:
            return super().__reduce_ex__(protocol)
        return new_state_with_settings_for_each_game, (), self.__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_pickle({"version": 1, **state}, _TASKS_VERSION)  # The first release wrote no version.
        vars(self).update({name: field for name, field in state.items() if name != "version"})


def new_state_with_settings_for_each_game() -> State:
    """Pickles name this, so a release that reads no version cannot play on without the settings."""
    return object.__new__(State)


export.register_pytree_node_serialization(
    State,
    serialized_name="game2048.jax.State",
    serialize_auxdata=lambda _: b"",
    deserialize_auxdata=lambda _: (),
)


def layout(size: tuple[int, int], has_tasks: bool) -> dict[str, tuple[str, tuple[int, ...]]]:
    """Each field's dtype, and its shape for one game."""
    words = ("illegal_run", "steps_left", "seed_high", "seed_low", "episode")
    return {
        **dict.fromkeys(("exponents", "final_exponents"), ("uint8", size)),
        "action_mask": ("bool", (4,)),
        "reward": ("float32", ()),
        **dict.fromkeys(("terminated", "truncated", "illegal"), ("bool", ())),
        **dict.fromkeys(("score", "final_score"), ("int32", ())),
        "_streak": ("uint8", ()),
        **{f"_{name}": ("uint32", ()) for name in (*words, "stream_key", "stream_counter")},
        **({"_four_chance": ("uint32", ()), "_target": ("uint8", ())} if has_tasks else {}),
    }
