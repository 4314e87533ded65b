"""One game."""

import operator
import weakref
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._base import NativeEnv
from ._files import decoded
from ._options import POSITION_OPTIONS, known_options
from ._replay import Replay
from ._rules import RulesLike, native_rules
from ._types import Encoding, IllegalPolicy, Info, Reward, Seed, Size
from ._views import picture

Self = TypeVar("Self", bound="Game2048")

# The views of each game, by its id. They are kept apart, so that copies and pickles have none.
_WATCHERS: dict[int, list[Callable[[], None]]] = {}


class Game2048(_core.Game, NativeEnv, gymnasium.Env[Any, Any]):  # type: ignore[override]
    """A game of 2048 as a Gymnasium environment. A new one is started, and unseeded.

    Args:
        size: The side, or `(rows, columns)`; 2 to 16 each.
        rules: `"classic"`, a `Rules` object or a dict of its fields.
        obs: `"exponents"` (each tile's log2), `"onehot"` or `"values"`.
        flatten: Give the observation as one axis.
        dtype: `"float32"` gives the same numbers ready for a network.
        mask_in_obs: Give a dict with `"observations"` and `"action_mask"`.
        reward: `"score"` (points gained), `"log2"` (the exponents of the tiles made),
            `"survival"` (1 a legal move), or a sequence whose entry `e` is paid for each tile
            of exponent `e` made, and whose last entry for higher ones.
        illegal: What follows a move that changes nothing: `"noop"`, `"terminate"` or `"raise"`.
        illegal_reward: The reward of such a move.
        max_illegal: Truncate on this many illegal moves in a row; `None` never does.
        target: The tile that sets `won`.
        stop_at_target: Terminate on reaching it.
        max_episode_steps: Truncate after this many steps, illegal ones included.
        render_mode: `"ansi"` (text), `"rgb_array"` (pixels), or `"human"`, which shows each
            step in the terminal or the notebook.
        record: Keep the episode for `replay`.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": ["ansi", "rgb_array", "human"],
        "render_fps": 4,
    }

    def __init__(
        self,
        size: Size = 4,
        *,
        rules: RulesLike = "classic",
        obs: Encoding = "exponents",
        flatten: bool = False,
        dtype: DTypeLike | None = None,
        mask_in_obs: bool = False,
        reward: Reward = "score",
        illegal: IllegalPolicy = "noop",
        illegal_reward: float = 0.0,
        max_illegal: int | None = 100,
        target: int = 2048,
        stop_at_target: bool = False,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        record: bool = False,
    ) -> None:
        self._setup(locals() | {"rules": native_rules(rules)})
        self._set_render_mode(render_mode)
        # Gymnasium 1.2's vector envs write their autoreset mode into their first game's.
        self.metadata = dict(self.metadata)

    # The spaces are built on first use: they cost far more than the game.
    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """A `Box`, or under `mask_in_obs` a `Dict` of two."""
        return self._game_space()

    @cached_property
    def action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """`Discrete(4)`: up, right, down, left."""
        return spaces.Discrete(4)

    def reset(
        self, *, seed: Seed | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Start an episode, and return `(observation, info)`.

        Args:
            seed: From 0 to 2**64 - 1. Without one, the last seed's next episode starts.
            options: `"board"` (values) or `"exponents"` starts from that position, with an
                optional `"score"`.
        """
        started = self._reset(seed, **known_options(options, POSITION_OPTIONS))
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
                return f"Score: {self.score}\n{self._grid()}"
            case "rgb_array":
                return picture.draw(self._exponents(), self.score)
            case "human":
                self._viewer.show(self._exponents(), self.score, self.metadata["render_fps"])
            case _:
                gymnasium.logger.warn("render() draws nothing unless a render_mode is given")
        return None

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return picture.cell_output(self._exponents(), self.score)

    def replay(self) -> Replay:
        """The episode so far. It needs `record=True`."""
        return Replay(_core.Tape.of(self))

    def _add_watcher(self, watcher: Callable[[], None]) -> None:
        if id(self) not in _WATCHERS:
            weakref.finalize(self, _WATCHERS.pop, id(self))
        _WATCHERS.setdefault(id(self), []).append(watcher)
        self._watch(True)

    def _remove_watcher(self, watcher: Callable[[], None]) -> None:
        watchers = _WATCHERS.get(id(self), [])
        watchers[:] = [each for each in watchers if each != watcher]
        self._watch(bool(watchers) or self.render_mode == "human")

    def _changed(self) -> None:
        """The engine calls this after each step and reset, while the game is watched."""
        for watcher in (watchers := _WATCHERS.get(id(self), ())):
            watcher()
        # A widget shows the game already, and must not be slowed to this pace.
        if self.render_mode == "human" and not watchers:
            self.render()

    def to_json(self) -> str:
        """The whole state as versioned JSON, arguments and random stream included."""
        return self._save()

    @classmethod
    def from_json(cls: type[Self], text: str | bytes) -> Self:
        """The game that `to_json` saved, or one from the original web game's `gameState`.

        A subclass is built with no arguments, and then takes those of the save.
        """
        text = decoded(text)
        env = cls()
        cached = vars(env).get("observation_space")
        space_is_ours = cached is not None and cached == env._game_space()
        env._load(text)
        env._set_render_mode(env._render_mode())
        if space_is_ours:
            del env.observation_space
        return env
