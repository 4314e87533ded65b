"""One game, of any kind."""

import operator
import weakref
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from .. import _core
from .._common.files import decoded
from .._common.types import Info, Seed
from .._views import picture
from .._views.palette import Snapshot
from .base import NativeEnv
from .replay import Replay

Self = TypeVar("Self", bound="SingleEnv")

# The views of each game, by its id. They are kept apart, so that copies and pickles have none.
_WATCHERS: dict[int, list[weakref.WeakMethod[Callable[[], None]]]] = {}


class SingleEnv(_core.Env, NativeEnv, gymnasium.Env[Any, Any]):  # type: ignore[override]
    """What all games' single environments share."""

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": ["ansi", "rgb_array", "human"],
        "render_fps": 4,
    }

    def _set_up(self, settings: _core.GameSettings, record: bool) -> None:
        self._start(settings, record)
        self._take_render_mode()
        # Gymnasium 1.2's vector envs write their autoreset mode into their first game's.
        self.metadata = dict(self.metadata)

    # The spaces are built on first use: they cost far more than the game.
    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """A `Box`, or under `mask_in_obs` a `Dict` of two."""
        return self._game_space()

    @cached_property
    def action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """A `Discrete`."""
        return self._game_actions()

    def reset(
        self, *, seed: Seed | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Start an episode, and return `(observation, info)`.

        Args:
            seed: From 0 to 2**64 - 1. Without one, the last seed's next episode starts.
            options: `"board"`, or in 2048 `"exponents"`, starts from that position, with an
                optional `"score"`, and under combo rules `"streak"`. In 2048, `"four_probability"`
                and `"target"` replace those settings, from this episode on.
        """
        started = self._reset(seed, None if options is None else self._our_options(options))
        if seed is not None:
            self._seed_np_random(operator.index(seed))
        return started

    def legal_mask(self) -> NDArray[np.bool_]:
        """Another name for `action_masks`."""
        return self.action_masks()

    def render(self) -> Any:
        """The score and the board: as text under `"ansi"`, and as pixels under `"rgb_array"`."""
        match self.render_mode:
            case "ansi":
                return f"Score: {self.score}{self._counter_text()}\n{self._grid()}"
            case "rgb_array":
                return picture.draw(self._snapshot())
            case "human":
                self._viewer.show(self._snapshot(), self.metadata["render_fps"])
            case _:
                gymnasium.logger.warn("render() draws nothing unless a render_mode is given")
        return None

    def _snapshot(self) -> Snapshot:
        return Snapshot(self._GAME, self._cells(), self.score)

    def _status_counter(self) -> tuple[str, str] | None:
        """What a player needs to know beside the board and the score: its name, and its text."""
        raise NotImplementedError

    def _agent_arguments(self) -> dict[str, Any]:
        """What an agent must know of the game, besides the board."""
        raise NotImplementedError

    def _scene_details(self) -> dict[str, Any]:
        """What the widget needs beside that: anything that the game's `board.js` reads.

        Two entries are the texts of banners: `"victory"` once the game is won, and `"ending"` for
        an episode that a limit of the game's own has ended.
        """
        return {}

    def _action_of(self, gesture: Any) -> int:
        """The action for a player's move, as the game's `board.js` reports it."""
        return int(gesture)

    def _gesture_of(self, action: int) -> Any:
        """The way back, to show a hint."""
        return action

    def _counter_text(self) -> str:
        counter = self._status_counter()
        return f"   {counter[0]}: {counter[1]}" if counter else ""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return picture.cell_output(self._snapshot())

    def replay(self) -> Replay:
        """The episode so far. It needs `record=True`."""
        return Replay(_core.Replay.of(self))

    def _add_watcher(self, watcher: Callable[[], None]) -> None:
        if id(self) not in _WATCHERS:
            weakref.finalize(self, _WATCHERS.pop, id(self))
        _WATCHERS.setdefault(id(self), []).append(weakref.WeakMethod(watcher))
        self._watch(True)

    def _remove_watcher(self, watcher: Callable[[], None]) -> None:
        watchers = _WATCHERS.get(id(self), [])
        watchers[:] = [each for each in watchers if each() not in (watcher, None)]
        self._watch(bool(watchers) or self.render_mode == "human")

    def _changed(self) -> None:
        """The engine calls this after each step and reset, while the game is watched."""
        watchers = [watcher for each in _WATCHERS.get(id(self), ()) if (watcher := each())]
        for watcher in watchers:
            watcher()
        # A widget shows the game already, and must not be slowed to this pace.
        if self.render_mode == "human" and not watchers:
            self.render()

    def to_json(self) -> str:
        """The whole state as versioned JSON, arguments and random stream included."""
        if self._spawn is not None:
            raise ValueError("JSON cannot hold the function spawn: use pickle, or save a replay")
        return self._save()

    @classmethod
    def from_json(cls: type[Self], text: str | bytes) -> Self:
        """The game that `to_json` saved; for 2048, also the original web game's `gameState`.

        A subclass is built with no arguments, and then takes those of the save.
        """
        text = decoded(text)
        env = cls()
        builders = {"observation_space": env._game_space, "action_space": env._game_actions}
        ours = [
            name
            for name, build in builders.items()
            if name in vars(env) and vars(env)[name] == build()
        ]
        env._load(cls._GAME, text)
        env._take_render_mode()
        for name in ours:
            delattr(env, name)
        return env
