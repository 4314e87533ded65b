"""Stable-Baselines3's `VecEnv` protocol over a native batch."""

import time
import warnings
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from .._common import old_pickles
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


def make_vec_env(num_envs: int, game: str = "2048", **env_arguments: Any) -> VecEnv:
    """A Stable-Baselines3 `VecEnv` over one native batch.

    `game` is `"2048"` or `"match3"`, and the arguments are those of `VecGame2048` or `VecMatch3`.
    It steps as `DummyVecEnv` does over single games in a `Monitor` each, so episode rewards are
    logged, and MaskablePPO finds the masks. `seed(n)` gives the games `game_seeds(n, num_envs)`.
    """
    batch_class: Any = classes_of(game).batch
    refuse_arguments(
        env_arguments,
        autoreset_mode="a VecEnv always resets in the same step",
        copy="Stable-Baselines3 keeps each observation during the next step",
        seed="give it to the algorithm, or call the result's seed()",
    )
    return NativeVecEnv(batch_class(num_envs, autoreset_mode="same_step", **env_arguments))


class NativeVecEnv(VecEnv):
    def __init__(self, envs: BatchEnv) -> None:
        self._envs = envs
        self._actions: NDArray[Any] | None = None
        self._returns = np.zeros(envs.num_envs)
        self._lengths = np.zeros(envs.num_envs, np.int64)
        self._start_time = time.time()
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata["render_fps"] = envs.metadata["render_fps"]

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        old_pickles.upgrade_sb3_env(self)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        # The base class draws one from NumPy's global generator, which `set_random_seed` seeds.
        base_seed: Any = super().seed()[0] if seed is None else seed
        self._seeds = [*game_seeds(base_seed, self.num_envs)]
        return self._seeds

    def reset(self) -> Any:
        if len(self._options) != self.num_envs:
            raise ValueError(
                f"options must be a dict, or one for each of the {self.num_envs} games, "
                f"got {len(self._options)}"
            )
        # A dict that was given for all games is one object, repeated.
        if not any(self._options) or all(each is self._options[0] for each in self._options):
            observations, info = self._envs.reset(seed=self._seeds, options=self._options[0])
        else:
            with self._envs._single_games() as games:
                for game, seed, options in zip(games, self._seeds, self._options, strict=True):
                    game.reset(seed=seed, options=options)
            observations, info = self._envs.reset(options={"reset_mask": [False] * self.num_envs})
        self.reset_infos = split_info(info, slice(None))
        self._returns[:], self._lengths[:] = 0, 0
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        if self._actions is None:
            raise RuntimeError("call step_async() before step_wait()")
        actions, self._actions = self._actions, None
        observations, rewards, terminated, truncated, info = self._envs.step(actions)
        self._returns += rewards
        self._lengths += 1
        dones = terminated | truncated
        infos = split_info(
            info["final_info"] | {"TimeLimit.truncated": truncated & ~terminated}, slice(None)
        )

        ended = np.flatnonzero(dones)
        for game, reset_info in zip(ended.tolist(), split_info(info, ended), strict=True):
            self.reset_infos[game] = reset_info
            infos[game]["terminal_observation"] = observation_of(info["final_obs"], game)
            infos[game]["episode"] = {
                "r": round(float(self._returns[game]), 6),
                "l": int(self._lengths[game]),
                "t": round(time.time() - self._start_time, 6),
            }
        self._returns[ended], self._lengths[ended] = 0, 0
        return observations, rewards, dones, infos

    def close(self) -> None:
        self._envs.close()

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        if self.render_mode != "rgb_array":
            warnings.warn(
                f"get_images() needs render_mode='rgb_array', got {self.render_mode!r}",
                stacklevel=2,
            )
            return [None] * self.num_envs
        return list(self._envs.render())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return get_attribute(self._envs, self._chosen(indices), attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        set_attribute(self._envs, self._chosen(indices), attr_name, value)

    def env_method(
        self,
        method_name: str,
        *method_args: Any,
        indices: VecEnvIndices = None,
        **method_kwargs: Any,
    ) -> list[Any]:
        chosen = self._chosen(indices)
        # MaskablePPO asks at every step.
        if method_name == "action_masks" and not method_args and not method_kwargs:
            return list(self._envs.action_masks()[chosen])
        if method_name == "set_start_boards" and len(set(chosen)) == self.num_envs:
            return list(self._envs.call(method_name, *method_args, **method_kwargs))
        with self._envs._single_games() as games:
            results = [
                getattr(games[i], method_name)(*method_args, **method_kwargs) for i in chosen
            ]
        if method_name == "reset":
            self._returns[chosen], self._lengths[chosen] = 0, 0
        return results

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        # This is how evaluation asks whether it can trust info["episode"].
        return [wrapper_class is Monitor] * len(self._chosen(indices))

    def _chosen(self, indices: VecEnvIndices) -> list[int]:
        return checked_indices(self._envs, self._get_indices(indices))
