"""Stable-Baselines3's `VecEnv` protocol over a native batch."""

import secrets
import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from .._common.types import Info
from .._core import game_seeds
from .._envs.batch import BatchEnv
from .._envs.registry import classes_of


def make_vec_env(num_envs: int, game: str = "2048", **env_arguments: Any) -> VecEnv:
    """A Stable-Baselines3 `VecEnv` over one native batch.

    `game` is `"2048"` or `"match3"`, and the arguments are those of `VecGame2048` or `VecMatch3`.
    It steps as `DummyVecEnv` does over single games in a `Monitor` each, so episode rewards are
    logged, and MaskablePPO finds the masks. `seed(n)` gives the games `game_seeds(n, num_envs)`.
    """
    batch_class: Any = classes_of(game).batch
    for name, reason in {
        "autoreset_mode": "a VecEnv always resets in the same step",
        "copy": "Stable-Baselines3 keeps each observation during the next step",
        "seed": "give it to the algorithm, or call the result's seed()",
    }.items():
        if name in env_arguments:
            raise TypeError(f"make_vec_env takes no {name}: {reason}")
    return NativeVecEnv(batch_class(num_envs, autoreset_mode="same_step", **env_arguments))


class NativeVecEnv(VecEnv):
    def __init__(self, envs: BatchEnv) -> None:
        self._envs = envs
        self._actions: NDArray[Any] | None = None
        self._returns = np.zeros(envs.num_envs)
        self._lengths = np.zeros(envs.num_envs, np.int64)
        self._start_time = time.time()
        # What `set_attr` was given, by name and then by game.
        self._attributes: dict[str, dict[int, Any]] = {}
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        self._seeds = [*game_seeds(secrets.randbits(64) if seed is None else seed, self.num_envs)]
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
        self.reset_infos = _split(info, slice(None))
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
        infos = _split(
            info["final_info"] | {"TimeLimit.truncated": truncated & ~terminated}, slice(None)
        )

        ended = np.flatnonzero(dones)
        for game, reset_info in zip(ended.tolist(), _split(info, ended), strict=True):
            self.reset_infos[game] = reset_info
            infos[game]["terminal_observation"] = _row(info["final_obs"], game)
            infos[game]["episode"] = {
                "r": round(float(self._returns[game]), 6),
                "l": int(self._lengths[game]),
                "t": round(time.time() - self._start_time, 6),
            }
        self._returns[ended], self._lengths[ended] = 0, 0
        return observations, rewards, dones, infos

    def close(self) -> None:
        self._envs.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        chosen, given = self._chosen(indices), self._attributes.get(attr_name, {})
        with self._envs._single_games() as games:
            return [given[i] if i in given else getattr(games[i], attr_name) for i in chosen]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if self.has_attr(attr_name) and attr_name not in self._attributes:
            raise AttributeError(f"{attr_name} is the game's own, and cannot be set in a batch")
        self._attributes.setdefault(attr_name, {}).update(
            dict.fromkeys(self._chosen(indices), value)
        )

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
        return [range(self.num_envs)[index] for index in self._get_indices(indices)]


def _split(info: Info, games: slice | NDArray[np.intp]) -> list[Info]:
    """A batch's info as the dicts that these games would give on their own."""
    columns = {
        key: array[games] for key, array in info.items() if not key.startswith(("_", "final_"))
    }
    rows = zip(
        *(each.tolist() if each.ndim == 1 else each for each in columns.values()), strict=True
    )
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _row(observations: Any, game: int) -> Any:
    """A copy, so that keeping one game's observation does not keep the batch's."""
    if isinstance(observations, dict):
        return {key: array[game].copy() for key, array in observations.items()}
    return observations[game].copy()
