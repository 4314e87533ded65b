"""The environments of match-3."""

import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import DTypeLike

from ... import _core
from ..._common.types import IllegalPolicy, Size
from ..._envs.base import NativeEnv
from ..._envs.batch import BatchEnv
from ..._envs.single import SingleEnv

Cell: TypeAlias = tuple[int, int]


@functools.lru_cache(16)
def _actions(
    size: Cell, gravity: bool
) -> tuple[list[tuple[Cell, ...]], dict[tuple[Cell, ...], int]]:
    """Each action's cells, and the way back."""
    moves = [tuple(cells) for cells in _core.match3_moves(size, gravity)]
    return moves, {cells: action for action, cells in enumerate(moves)}


class _OfMatch3(NativeEnv):
    _GAME = "match3"

    @property
    def kinds(self) -> int:
        """The number of kinds."""
        return int(self._saved_settings()["kinds"])

    @property
    def gravity(self) -> bool:
        """Whether cells fall."""
        return bool(self._saved_settings()["gravity"])

    def _check_episodes_end(self) -> None:
        settings = self._saved_settings()
        if self.gravity and not (settings["max_moves"] or settings["max_episode_steps"]):
            raise ValueError("with gravity a game never ends: give max_moves or max_episode_steps")

    def _reset_options(self) -> tuple[str, ...]:
        return ("board", "score")

    def _our_options(self, options: Mapping[str, Any] | None, *more: str) -> dict[str, Any]:
        if isinstance(options, Mapping) and "moves_left" in options:
            raise ValueError("the option 'moves_left' does not apply: max_moves sets it")
        return super()._our_options(options, *more)

    def action_to_cells(self, action: SupportsIndex) -> tuple[Cell, ...]:
        """The `(row, column)` of the two cells that an action swaps, or of the one that it taps."""
        moves, _ = _actions(self._board_shape, self.gravity)
        message = f"action must be an integer from 0 to {len(moves) - 1}, got {action!r}"
        if not _is_integer(action):
            raise TypeError(message)
        if not 0 <= operator.index(action) < len(moves):
            raise ValueError(message)
        return moves[action]

    def cells_to_action(self, cell: Sequence[int], other: Sequence[int] | None = None) -> int:
        """The action that swaps two neighbours, in either order, or that taps one cell."""
        given = {"cell": cell} if other is None else {"cell": cell, "other": other}
        cells = tuple(sorted(self._checked_cell(*item) for item in given.items()))
        _, numbers = _actions(self._board_shape, self.gravity)
        if cells in numbers:
            return numbers[cells]
        if other is None:
            raise ValueError("with gravity there are no taps: give two neighbouring cells")
        raise ValueError(f"the cells must be side by side, got {cells[0]} and {cells[1]}")

    def _checked_cell(self, name: str, cell: Sequence[int]) -> Cell:
        rows, columns = self._board_shape
        message = f"{name} must be a (row, column) on the {rows}x{columns} board, got {cell!r}"
        try:
            row, column = cell
        except (TypeError, ValueError):
            raise TypeError(message) from None
        if not (_is_integer(row) and _is_integer(column)):
            raise TypeError(message)
        if not (0 <= row < rows and 0 <= column < columns):
            raise ValueError(message)
        return int(row), int(column)


def _is_integer(value: object) -> bool:
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        return array.ndim == 0 and array.dtype.kind in "iu"
    return isinstance(value, int) and not isinstance(value, bool)


class Match3(_OfMatch3, SingleEnv):  # type: ignore[override]
    """A game of match-3 as a Gymnasium environment. A new one is started, and unseeded.

    The actions are the swaps with the cell below, then those with the cell to the right, and
    without gravity then the taps: see `action_to_cells`.

    Args:
        size: The side, or `(rows, columns)`; 3 to 16 each.
        kinds: The kinds of cell, from 3 to 8.
        gravity: All lines clear, cells fall, and new lines clear in turn. Without it, a move
            clears the lines that it touches, and their cells are refilled in place.
        max_moves: Truncate after this many legal moves; `None` never does.
        obs: `"kinds"` (each cell's, from 0) or `"onehot"`.
        flatten: Give the observation as one axis.
        dtype: `"float32"` gives the same numbers ready for a network.
        mask_in_obs: Give a dict with `"observations"` and `"action_mask"`.
        reward: `"score"` (the cells cleared) or `"survival"` (1 a legal move).
        illegal: What follows a move that clears nothing: `"noop"`, `"terminate"` or `"raise"`.
        illegal_reward: The reward of such a move.
        max_illegal: Truncate on this many illegal moves in a row; `None` never does.
        max_episode_steps: Truncate after this many steps, illegal ones included.
        render_mode: `"ansi"` (text), `"rgb_array"` (pixels), or `"human"`, which shows each
            step in the terminal or the notebook.
        record: Keep the episode for `replay`.
    """

    def __init__(
        self,
        size: Size = 10,
        *,
        kinds: int = 5,
        gravity: bool = False,
        max_moves: int | None = 30,
        obs: Literal["kinds", "onehot"] = "kinds",
        flatten: bool = False,
        dtype: DTypeLike | None = None,
        mask_in_obs: bool = False,
        reward: Literal["score", "survival"] = "score",
        illegal: IllegalPolicy = "noop",
        illegal_reward: float = 0.0,
        max_illegal: int | None = 100,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        record: bool = False,
    ) -> None:
        settings = _core.settings_of_match3(
            size=size,
            kinds=kinds,
            gravity=gravity,
            max_moves=max_moves,
            obs=obs,
            flatten=flatten,
            dtype=dtype,
            mask_in_obs=mask_in_obs,
            reward=reward,
            illegal=illegal,
            illegal_reward=illegal_reward,
            max_illegal=max_illegal,
            max_episode_steps=max_episode_steps,
            render_mode=render_mode,
        )
        self._set_up(settings, record)

    @property
    def moves_left(self) -> int:
        """The legal moves until `max_moves`, or -1 if there is no limit."""
        return int(self._observe()[1]["moves_left"])

    def _status_counter(self) -> tuple[str, str] | None:
        return None if self.moves_left < 0 else ("Moves left", f"{self.moves_left:,}")

    def _scene_details(self) -> dict[str, Any]:
        rows, columns = self._board_shape
        return {
            "taps": None if self.gravity else self.action_masks()[-rows * columns :].tolist(),
            "ending": "No moves left" if self.moves_left == 0 else None,
        }

    def _action_of(self, gesture: list[int]) -> int:
        return self.cells_to_action(*(divmod(cell, self._board_shape[1]) for cell in gesture))

    def _gesture_of(self, action: int) -> list[int]:
        return [row * self._board_shape[1] + column for row, column in self.action_to_cells(action)]

    def _agent_arguments(self) -> dict[str, Any]:
        return {"gravity": self.gravity}


class VecMatch3(_OfMatch3, BatchEnv):  # type: ignore[override]
    """Many games of match-3, stepped natively, as a Gymnasium vector environment.

    Given the same seeds, it plays as `SyncVectorEnv` does over single `Match3`s. The arguments
    are those of `Match3` except `record`, and `num_envs`, `autoreset_mode`, `threads` and `copy`
    as on `VecGame2048`.
    """

    _single_class = Match3

    def __init__(
        self,
        num_envs: int,
        size: Size = 10,
        *,
        kinds: int = 5,
        gravity: bool = False,
        max_moves: int | None = 30,
        obs: Literal["kinds", "onehot"] = "kinds",
        flatten: bool = False,
        dtype: DTypeLike | None = None,
        mask_in_obs: bool = False,
        reward: Literal["score", "survival"] = "score",
        illegal: IllegalPolicy = "noop",
        illegal_reward: float = 0.0,
        max_illegal: int | None = 100,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = "next_step",
        threads: int | None = None,
        copy: bool = True,
    ) -> None:
        settings = _core.settings_of_match3(
            size=size,
            kinds=kinds,
            gravity=gravity,
            max_moves=max_moves,
            obs=obs,
            flatten=flatten,
            dtype=dtype,
            mask_in_obs=mask_in_obs,
            reward=reward,
            illegal=illegal,
            illegal_reward=illegal_reward,
            max_illegal=max_illegal,
            max_episode_steps=max_episode_steps,
            render_mode=render_mode,
        )
        self._set_up(settings, num_envs, autoreset_mode, threads, copy)
