"""A batch of games."""

import contextlib
import operator
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arrays import decode
from ._base import NativeEnv
from ._env import Game2048
from ._options import POSITION_OPTIONS, known_options
from ._rules import RulesLike, native_rules
from ._types import Encoding, IllegalPolicy, Info, Reward, Seed, Size

Self = TypeVar("Self", bound="VecGame2048")


class VecGame2048(_core.Batch, NativeEnv, VectorEnv[Any, Any, Any]):  # type: ignore[override]
    """Many games of 2048, stepped natively, as a Gymnasium vector environment.

    Given the same seeds, it plays as `SyncVectorEnv` does over single `Game2048`s. The
    arguments are those of `Game2048` except `record`, and:

    Args:
        num_envs: The number of games, from 1 to 2**24.
        autoreset_mode: When a finished game restarts: `"next_step"`, `"same_step"`,
            `"disabled"`, or Gymnasium's `AutoresetMode`.
        threads: How many threads step the games. `None` uses them only where they pay.
        copy: `False` lets each `step` and `reset` overwrite the last observations.
    """

    metadata: dict[str, Any] = Game2048.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int,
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
        autoreset_mode: str | AutoresetMode = "next_step",
        threads: int | None = None,
        copy: bool = True,
    ) -> None:
        mode = _autoreset_mode(autoreset_mode)
        self._setup(locals() | {"rules": native_rules(rules), "autoreset_mode": mode.value})
        self.num_envs = operator.index(num_envs)
        self._set_render_mode(render_mode)
        self.autoreset_mode = mode
        self.metadata = self.metadata | {"autoreset_mode": mode}

    # The spaces are built on first use: the batched ones take more memory than the games.
    @cached_property
    def single_observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """One game's observation space."""
        return self._game_space()

    @cached_property
    def single_action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """`Discrete(4)`: up, right, down, left."""
        return spaces.Discrete(4)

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
            options: `"reset_mask"` chooses the games, as bools. `"board"` (values) or
                `"exponents"`, with an optional `"score"`, gives one position for all or one
                for each.
        """
        ours = known_options(options, (*POSITION_OPTIONS, "reset_mask"))
        observations, info, first_seed = self._reset(seed, **ours)
        if first_seed is not None:
            self._seed_np_random(first_seed if np.iterable(seed) else int(seed))  # type: ignore[arg-type]
        self._changed()
        return observations, info

    def render(self) -> tuple[Any, ...]:
        """Each game's `render()`. Under `"human"`, only the first game is shown."""
        if self.render_mode != "human":
            return self.call("render")
        board = self.boards[0]
        exponents = decode(board, "values", size=board.shape)
        self._viewer.show(exponents, int(self.scores[0]), self.metadata["render_fps"])
        return (None,) * self.num_envs

    def _changed(self) -> None:
        if self.render_mode == "human":
            self.render()

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each game's attribute `name`, called if it is a method, as a `Game2048` has it.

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

    @contextlib.contextmanager
    def _single_games(self) -> Iterator[list[Game2048]]:
        """Copies of the games, which take their places unless the block raises."""
        template = Game2048.__new__(Game2048)
        template.render_mode = self.render_mode
        template.observation_space = self.single_observation_space
        template.action_space = self.single_action_space
        games = self._games(template)
        yield games
        self._set_games(games)

    def __copy__(self: Self) -> Self:
        twin = type(self).__new__(type(self))
        self._copy_into(twin)
        vars(twin).update(vars(self))
        return twin


def _autoreset_mode(given: object) -> AutoresetMode:
    for mode in AutoresetMode:
        if given is mode or (isinstance(given, str) and given in (mode.name.lower(), mode.value)):
            return mode
    raise (ValueError if isinstance(given, str) else TypeError)(
        "autoreset_mode must be 'next_step', 'same_step', 'disabled' or an AutoresetMode, "
        f"got {given!r}"
    )
