"""Tianshou's `BaseVectorEnv` protocol over a native batch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from tianshou.env import BaseVectorEnv

from .._core import game_seeds
from .._envs.batch import BatchEnv
from .._envs.registry import classes_of
from .common import (
    checked_indices,
    get_attribute,
    observation_of,
    refuse_arguments,
    set_attribute,
    split_info,
)

EnvIds = int | list[int] | NDArray[Any] | None
# Observations, rewards, terminated, truncated and infos, with an entry for each game.
Steps = tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]]


def make_vec_env(num_envs: int, game: str = "2048", **env_arguments: Any) -> BaseVectorEnv:
    """A Tianshou vectorized environment over one native batch.

    `game` is `"2048"` or `"match3"`, and the arguments are those of `VecGame2048` or `VecMatch3`.
    It steps as `DummyVectorEnv` does over single games. Each observation is a dict with `"obs"`
    and `"mask"`, where Tianshou's Q-learning policies look for the legal actions;
    `mask_in_obs=False` gives plain arrays. `seed(n)` gives the games `game_seeds(n, num_envs)`.
    """
    batch_class: Any = classes_of(game).batch
    refuse_arguments(
        env_arguments,
        autoreset_mode="Tianshou's collector resets the finished games itself",
        copy="every observation that Tianshou gets is a copy",
        seed="call the result's seed()",
    )
    env_arguments.setdefault("mask_in_obs", True)
    return NativeVectorEnv(batch_class(num_envs, autoreset_mode="disabled", **env_arguments))


class NativeVectorEnv(BaseVectorEnv):
    # The base's constructor makes a worker for each game. Tianshou's wrappers skip it too.
    def __init__(self, envs: BatchEnv) -> None:
        self._envs = envs
        self.env_num = envs.num_envs
        self.is_async = False
        self.is_closed = False

    def seed(self, seed: int | list[int] | None = None) -> list[Any]:
        self._envs.reset(seed=seed)
        if seed is None:
            return [[None] for _ in range(self.env_num)]
        seeds = game_seeds(seed, self.env_num) if isinstance(seed, int | np.integer) else seed
        # `collect(random=True)` samples from it.
        self._envs.single_action_space.seed(None if seeds[0] is None else int(seeds[0]))
        return [[each] for each in seeds]

    def reset(
        self, env_id: EnvIds = None, **kwargs: Any
    ) -> tuple[NDArray[Any], NDArray[np.object_]]:
        chosen = self._chosen(env_id)
        reset_mask = np.zeros(self.env_num, bool)
        reset_mask[chosen] = True
        options = {**(kwargs.pop("options", None) or {}), "reset_mask": reset_mask}
        observations, info = self._envs.reset(options=options, **kwargs)
        observations = [observation_of(observations, game) for game in chosen]
        return _stacked(observations), np.array(split_info(info, chosen))

    def step(self, action: Any, id: EnvIds = None) -> Steps:
        chosen = self._chosen(id)
        if np.shape(action) != (len(chosen),):
            raise ValueError(
                f"action must hold one action for each of the {len(chosen)} games to step, "
                f"got the shape {np.shape(action)}"
            )
        is_whole_batch = chosen == list(range(self.env_num))
        observations, rewards, terminated, truncated, infos = (
            self._step_all(action) if is_whole_batch else self._step_some(action, chosen)
        )
        return (
            _stacked(observations),
            np.asarray(rewards, np.float32),
            np.asarray(terminated),
            np.asarray(truncated),
            np.array([info | {"env_id": game} for info, game in zip(infos, chosen, strict=True)]),
        )

    def _step_all(self, actions: Any) -> Sequence[Any]:
        observations, rewards, terminated, truncated, info = self._envs.step(actions)
        observations = [observation_of(observations, game) for game in range(self.env_num)]
        return observations, rewards, terminated, truncated, split_info(info, slice(None))

    def _step_some(self, actions: Any, chosen: list[int]) -> Sequence[Any]:
        """The end of `collect(n_episode=...)` needs this. The native step moves every game."""
        with self._envs._single_games() as games:
            steps = [games[i].step(action) for i, action in zip(chosen, actions, strict=True)]
        return list(zip(*steps, strict=True))

    def get_env_attr(self, key: str, id: EnvIds = None) -> list[Any]:
        chosen = self._chosen(id)
        space = self._envs.single_observation_space
        if key == "observation_space" and isinstance(space, spaces.Dict):
            return [spaces.Dict(_renamed(space.spaces))] * len(chosen)
        return get_attribute(self._envs, chosen, key)

    def set_env_attr(self, key: str, value: Any, id: EnvIds = None) -> None:
        set_attribute(self._envs, self._chosen(id), key, value)

    def render(self, **kwargs: Any) -> list[Any]:
        return list(self._envs.render(**kwargs))

    def close(self) -> None:
        self._envs.close()
        self.is_closed = True

    def _chosen(self, ids: EnvIds) -> list[int]:
        if ids is None:
            return list(range(self.env_num))
        return checked_indices(self._envs, np.atleast_1d(ids).tolist())


def _renamed(observation: Mapping[str, Any]) -> dict[str, Any]:
    """Tianshou reads these two keys, and silently ignores a mask under any other."""
    return {"obs": observation["observations"], "mask": observation["action_mask"]}


def _stacked(observations: Sequence[Any]) -> NDArray[Any]:
    return np.array([_renamed(each) if isinstance(each, dict) else each for each in observations])
