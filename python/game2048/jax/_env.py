"""The environment: settings, and pure functions of a state."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium.vector import AutoresetMode
from jax import Array
from numpy.typing import DTypeLike

from .._common.types import Encoding, Reward, Size
from .._games.game2048 import envs
from .._games.game2048.arrays import encode
from .._games.game2048.rules import Action, RulesLike
from . import _checks, _native, _tasks, _xla
from ._arrays import ArrayLike, encoded
from ._settings import Settings
from ._state import State


@dataclass(frozen=True, init=False)
class Game2048:
    """2048 for JAX. The object holds only settings, and is hashable; the games are in a `State`.

    Every method is pure, takes any leading axes, and works under `jit`, `vmap` and `scan`. The
    arguments mean what they do in `game2048.Game2048`, and:

    Args:
        illegal: `"noop"` or `"terminate"`. Nothing can be raised under `jit`.
        autoreset_mode: With `"same_step"`, a finished game's state holds the next episode's
            start, and its end in `final_exponents` and `final_score`. With `"disabled"`, it stays
            as it is, with reward 0.
        backend: `None` runs the Rust kernel on a CPU, and plain XLA elsewhere. `"xla"` always
            runs plain XLA. Both give the same results.
    """

    _settings: Settings
    _backend: str | None

    def __init__(
        self,
        size: Size = 4,
        *,
        rules: RulesLike = "classic",
        obs: Encoding = "exponents",
        flatten: bool = False,
        dtype: DTypeLike | None = None,
        reward: Reward = "score",
        illegal: Literal["noop", "terminate"] = "noop",
        illegal_reward: float = 0.0,
        max_illegal: int | None = 100,
        target: int = 2048,
        stop_at_target: bool = False,
        max_episode_steps: int | None = None,
        autoreset_mode: str | AutoresetMode = "same_step",
        backend: Literal["xla"] | None = None,
    ) -> None:
        mode = autoreset_mode
        mode = mode.name.lower() if isinstance(mode, AutoresetMode) else mode
        if mode not in ("same_step", "disabled"):
            raise ValueError(f"autoreset_mode must be 'same_step' or 'disabled', got {mode!r}")
        if backend not in (None, "xla"):
            raise ValueError(f"backend must be None or 'xla', got {backend!r}")
        model = envs.Game2048(
            size,
            rules=rules,
            obs=obs,
            flatten=flatten,
            dtype=dtype,
            reward=reward,
            illegal=illegal,
            illegal_reward=illegal_reward,
            max_illegal=max_illegal,
            target=target,
            stop_at_target=stop_at_target,
            max_episode_steps=max_episode_steps,
        )
        settings = Settings.of(model, autoreset=mode == "same_step")
        vars(self).update(_settings=settings, _backend=backend)

    @property
    def num_actions(self) -> int:
        """The number of actions."""
        return len(Action)

    @property
    def observation_shape(self) -> tuple[int, ...]:
        """The shape of one game's observation."""
        settings = self._settings
        return encode(np.zeros(settings.size, np.uint8), settings.obs, settings.flatten).shape

    def init(
        self,
        key: ArrayLike,
        exponents: ArrayLike | None = None,
        *,
        four_probability: ArrayLike | None = None,
        target: ArrayLike | None = None,
    ) -> State:
        """A started game for each key.

        A key's two words are the seed, the high one first, so `jax.random.key(7)` plays the games
        of `game2048.Game2048().reset(seed=7)`. `exponents` is a position to start from, for all
        games or for each. If the game is over there, the state has `terminated` set.
        `four_probability` and `target` replace those settings in all their episodes, likewise for
        all games or for each, and may be traced.
        """
        seeds, size = _checks.seeds(key), self._settings.size
        if exponents is not None:
            exponents, each = _checks.exponents("exponents", exponents), seeds.low.shape + size
            if exponents.shape not in (size, each):
                raise ValueError(
                    f"exponents must have the shape {size}, or {each} with one position for each "
                    f"key, got {exponents.shape}"
                )
        tasks = None
        if four_probability is not None or target is not None:
            tasks = _tasks.read(self._settings, seeds.low.shape, four_probability, target)
        state: State = _init(self._settings, seeds, exponents, tasks)
        return state

    def step(
        self,
        state: State,
        actions: ArrayLike,
        key: ArrayLike | None = None,
        *,
        outcomes: ArrayLike | None = None,
    ) -> State:
        """The state after one action in each game. An action outside 0 to 3 is an illegal move.

        With a `key` for each game, it steps `clone(state, key)`, so that a search cannot see the
        coming tiles. `outcomes` chooses the new tiles, as in `place`. One that is not on an empty
        cell leaves the choice to the game's stream.
        """
        settings = self._settings
        games = _checks.games_of(state, settings.size)
        if not isinstance(actions, Array):
            actions = _checks.indices("actions", actions, _checks.NO_ACTION)
        _checks.one_for_each("actions", actions.shape, games)
        if outcomes is not None:
            if settings.rules.combo:
                raise ValueError(
                    "outcomes cannot serve combo rules, where the streak decides a tile"
                )
            outcomes = _checks.indices("outcomes", outcomes, 2 * math.prod(settings.size))
            _checks.one_for_each("outcomes", outcomes.shape, games)
        if key is not None:
            state = self.clone(state, key)
        stepped: State = _step(settings, self._backend, state, actions, outcomes)
        return stepped

    def observe(self, state: State) -> Array:
        """The games' observations, as `obs`, `flatten` and `dtype` ask. `"values"` are int32."""
        settings = self._settings
        _checks.games_of(state, settings.size)
        observations: Array = encoded(
            state.exponents, settings.obs, settings.flatten, settings.float32
        )
        return observations

    def clone(self, state: State, key: ArrayLike) -> State:
        """The same positions, each with a new random stream from its key.

        A search over the state itself would see the coming tiles.
        """
        games, seeds = _checks.games_of(state, self._settings.size), _checks.seeds(key)
        _checks.one_for_each("key", seeds.low.shape, games)
        cloned: State = _clone(state, seeds)
        return cloned


_init = jax.jit(_xla.init, static_argnums=0)
_clone = jax.jit(_xla.clone)


@functools.partial(jax.jit, static_argnums=(0, 1))
def _step(
    settings: Settings, backend: str | None, state: State, actions: Array, outcomes: Array | None
) -> State:
    step = _xla.step if backend == "xla" else _native.step
    actions = _checks.indices("actions", actions, _checks.NO_ACTION).astype(np.uint8)
    outcomes = None if outcomes is None else outcomes.astype(np.uint32)
    if settings.autoreset:
        return step(settings, state, actions, outcomes)
    # A finished game makes an illegal move, which leaves its board and its stream alone.
    ended = state.terminated | state.truncated
    stepped = step(settings, state, jnp.where(ended, _checks.NO_ACTION, actions), outcomes)
    kept = {
        name: jnp.where(ended, getattr(state, name), getattr(stepped, name))
        for name in ("terminated", "truncated", "illegal", "_illegal_run", "_steps_left")
    }
    return replace(stepped, reward=jnp.where(ended, 0, stepped.reward), **kept)
