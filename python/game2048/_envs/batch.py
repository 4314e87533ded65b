"""A batch of games, of either kind."""

import contextlib
import operator
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from .. import _core
from .._common.types import Info, Seed
from . import attributes
from .base import NativeEnv
from .single import SingleEnv

Self = TypeVar("Self", bound="BatchEnv")


class BatchEnv(_core.VecEnv, NativeEnv, VectorEnv[Any, Any, Any]):  # type: ignore[override]
    """What `VecGame2048` and `VecMatch3` share."""

    _single_class: ClassVar[type[SingleEnv]]
    autoreset_mode: AutoresetMode
    metadata: dict[str, Any] = SingleEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    # Replaced and never changed in place, so that a copy of the batch keeps its own.
    _game_attributes: attributes.GameAttributes = {}  # noqa: RUF012

    def _set_up(
        self,
        settings: _core.GameSettings,
        num_envs: int,
        autoreset_mode: str | AutoresetMode,
        threads: int | None,
        copy: bool,
    ) -> None:
        mode = _autoreset_mode(autoreset_mode)
        self._start(settings, num_envs, mode.value, threads, copy)
        vars(self).update(num_envs=operator.index(num_envs), autoreset_mode=mode)
        self._take_render_mode()
        self.metadata = self.metadata | {"autoreset_mode": mode}

    # The spaces are built on first use: the batched ones take more memory than the games.
    @cached_property
    def single_observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """One game's observation space."""
        return self._game_space()

    @cached_property
    def single_action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """One game's action space, a `Discrete`."""
        return self._game_actions()

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """The batch's observation space."""
        return batch_space(self.single_observation_space, self.num_envs)

    @cached_property
    def action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """The batch's action space."""
        return batch_space(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: Seed | Sequence[Seed | None] | NDArray[np.integer[Any]] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> tuple[Any, Info]:
        """Start new episodes, and return `(observations, info)` for every game.

        Args:
            seed: One for each game, or an integer, which stands for
                `game_seeds(seed, num_envs)`. A game without one starts its next episode.
            options: `"reset_mask"` chooses the games, as bools. The options of a single game
                take one value for all, or one for each.
        """
        ours = self._our_options(options, "reset_mask")
        (observations, info), first_seed = self._reset(seed, ours)
        if first_seed is not None:
            self._seed_np_random(first_seed if np.iterable(seed) else int(seed))  # type: ignore[arg-type]
        self._changed()
        return observations, info

    def render(self) -> tuple[Any, ...]:
        """Each game's `render()`. Under `"human"`, only the first game is shown."""
        if self.render_mode != "human":
            return self.call("render")
        [first], _ = self._games(self._template(), 1)
        self._viewer.show(first._snapshot(), self.metadata["render_fps"])
        return (None,) * self.num_envs

    def _changed(self) -> None:
        if self.render_mode == "human":
            self.render()

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each game's attribute `name`, called if it is a method, as a single game has it.

        This goes game by game in Python. If a call raises, no game has changed.
        """
        if name == "set_start_boards":
            self.set_start_boards(*args, **kwargs)
            return (None,) * self.num_envs
        with self._single_games() as games:
            found = [getattr(game, name) for game in games]
            return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Each game's attribute `name`; the same as `call(name)`."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Give the games a Python attribute, which `get_attr` reads and copies and pickles keep.

        A list or a tuple holds one value for each game; anything else is given to all. A game's
        own attributes, such as `score` and `render_mode`, cannot be set.
        """
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(
                f"values must hold one value for each of the {self.num_envs} games, "
                f"got {len(values)}"
            )
        with self._single_games() as games:
            for game, value in zip(games, values, strict=True):
                setattr(game, name, value)

    def _template(self) -> SingleEnv:
        template = self._single_class.__new__(self._single_class)
        template.render_mode = self.render_mode
        template._set_spawn(self._spawn)
        template.observation_space = self.single_observation_space
        template.action_space = self.single_action_space
        return template

    @contextlib.contextmanager
    def _single_games(self) -> Iterator[list[SingleEnv]]:
        """Copies of the games, which take their places unless the block raises."""
        template = self._template()
        games, revision = self._games(template, sys.maxsize)
        handed_out = self._game_attributes
        attributes.hand_out(handed_out, games)
        yield games
        collected = attributes.collect(games, template)
        self._set_games(games, revision)
        # A call that only looked must not undo what another thread has set meanwhile.
        if not attributes.are_same(collected, handed_out):
            self._game_attributes = collected

    def __copy__(self: Self) -> Self:
        twin = type(self).__new__(type(self))
        self._copy_into(twin)
        vars(twin).update(vars(self))
        twin._set_spawn(self._spawn)
        return twin


def _autoreset_mode(given: object) -> AutoresetMode:
    for mode in AutoresetMode:
        if given is mode or (isinstance(given, str) and given in (mode.name.lower(), mode.value)):
            return mode
    raise (ValueError if isinstance(given, str) else TypeError)(
        "autoreset_mode must be 'next_step', 'same_step', 'disabled' or an AutoresetMode, "
        f"got {given!r}"
    )
