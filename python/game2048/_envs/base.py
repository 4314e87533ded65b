"""What the single and the batched environment share on the Python side."""

import copy
import copyreg
import json
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding
from numpy.typing import ArrayLike

from .._common import old_pickles
from .._common.numbers import as_floats
from .._common.pickles import CHOSEN_TILES_VERSION, PICKLE_VERSION, check_pickle
from .._common.types import Spawn
from .._views.human import Viewer
from .options import known_options

_parsed: Callable[[str], dict[str, Any]] = lru_cache(16)(json.loads)


class NativeEnv:
    """The Python half of a class whose games live in a native base."""

    _np_random_seed: int | None = None
    _spawn: Spawn | None = None
    _GAME: ClassVar[str]
    # Each setting's name, with the way to change it. `register` adds the constructor's arguments.
    _SETTINGS: ClassVar[Mapping[str, str]] = {}
    metadata: dict[str, Any]
    render_mode: str | None

    if TYPE_CHECKING:

        def _watch(self, watched: bool) -> None: ...
        def _expect_spawn(self, has_spawn: bool) -> None: ...
        def _save(self) -> Any: ...
        def _load(self, game: str, saved: Any) -> None: ...
        def _settings(self) -> str: ...
        def _spaces(self) -> tuple[list[int], np.dtype[Any], int, bool, int]: ...
        def _set_start_boards(
            self,
            boards: ArrayLike | None,
            probability: float,
            weights: list[float] | None,
            encoding: str,
        ) -> None: ...

    def __setattr__(self, name: str, value: Any) -> None:
        """Refuses a setting, which the engine would never see. A subclass may reuse a free name."""
        if name in self._SETTINGS:
            found = getattr(type(self), name, None)
            if "_SETTINGS" in vars(type(self)) or (isinstance(found, property) and not found.fset):
                raise AttributeError(f"{name} cannot be assigned: {self._SETTINGS[name]}")
        super().__setattr__(name, value)

    def set_start_boards(
        self,
        boards: ArrayLike | None,
        probability: float = 1.0,
        *,
        weights: ArrayLike | None = None,
        encoding: Literal["values", "exponents"] = "values",
    ) -> None:
        """Start that share of new episodes from one of these positions: a curriculum.

        `from_start_board` marks the episodes that began so, to keep them out of statistics, and
        `start_board_index` says from which board.

        Args:
            boards: One board, or several as `(count, rows, columns)`. `None` clears them.
            probability: The share of episodes that start from one.
            weights: How likely each board is, in any unit. By default all are equally likely.
            encoding: `"exponents"` takes the boards as observations and rollouts hold them.
        """
        numbers = None
        if weights is not None:
            if (array := as_floats("weights", weights)).ndim > 1:
                raise ValueError(
                    f"weights must hold a number for each board, got shape {array.shape}"
                )
            numbers = array.ravel().tolist()
        self._set_start_boards(boards, probability, numbers, encoding)

    def _arguments(self) -> dict[str, Any]:
        """The arguments that make an environment with these settings, ready for JSON."""
        settings = self._saved_settings() | self._saved_settings()["presentation"]
        del settings["presentation"], settings["render_mode"]
        dtype, reward = "float32" if settings.pop("float32") else None, settings["reward"]
        reward = reward if isinstance(reward, str) else reward["table"]
        return copy.deepcopy({**settings, "dtype": dtype, "reward": reward})

    def _saved_settings(self) -> dict[str, Any]:
        """The settings, as a save has them."""
        return _parsed(self._settings())

    @property
    def _board_shape(self) -> tuple[int, int]:
        return tuple(self._saved_settings()["size"])

    def _check_episodes_end(self) -> None:
        """Refuses settings under which no episode can end."""

    def _reset_options(self) -> tuple[str, ...]:
        raise NotImplementedError

    def _our_options(self, options: Mapping[str, Any] | None, *more: str) -> dict[str, Any]:
        return {} if options is None else known_options(options, (*self._reset_options(), *more))

    # Building a NumPy generator takes as long as thirty steps, and the game never uses it.
    @cached_property
    def _np_random(self) -> np.random.Generator | None:
        seed = self._np_random_seed
        return None if seed is None else seeding.np_random(seed)[0]

    def _seed_np_random(self, seed: int) -> None:
        vars(self)["_np_random_seed"] = seed
        vars(self).pop("_np_random", None)

    def _set_spawn(self, spawn: Spawn | None) -> None:
        if spawn is not None or self._spawn is not None:
            self._spawn = spawn
        self._expect_spawn(spawn is not None)

    def _take_render_mode(self) -> None:
        self._set_render_mode(self._saved_settings()["presentation"]["render_mode"])

    def _set_render_mode(self, render_mode: str | None) -> None:
        self.render_mode = render_mode
        self._watch(render_mode == "human")

    @cached_property
    def _viewer(self) -> Viewer:
        return Viewer()

    def _game_space(self) -> spaces.Space[Any]:
        shape, dtype, high, mask_in_obs, actions = self._spaces()
        box = spaces.Box(0, high, tuple(shape), dtype.type)
        if not mask_in_obs:
            return box
        mask = spaces.Box(0, 1, (actions,), np.bool_)  # type: ignore[arg-type]
        return spaces.Dict({"action_mask": mask, "observations": box})

    def _game_actions(self) -> spaces.Space[Any]:
        return spaces.Discrete(self._spaces()[-1])

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg.__newobj__, (type(self),), self.__getstate__()  # type: ignore[attr-defined]

    def __getstate__(self) -> dict[str, Any]:
        attributes = {name: value for name, value in vars(self).items() if name != "_viewer"}
        version = PICKLE_VERSION if self._spawn is None else CHOSEN_TILES_VERSION
        return {"version": version, "native": self._save(), "attributes": attributes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_pickle(state, CHOSEN_TILES_VERSION)
        self._load(self._GAME, state["native"])
        vars(self).update(state["attributes"])
        old_pickles.upgrade_env(self)
        self._expect_spawn(state["version"] == CHOSEN_TILES_VERSION)
        self._watch(self.render_mode == "human")
