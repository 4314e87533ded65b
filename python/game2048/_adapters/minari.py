"""Whole games as a Minari dataset."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import gymnasium
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer

from .._common.progress import ProgressBar
from .._envs.single import SingleEnv


def create_dataset(
    dataset_id: str,
    env: SingleEnv,
    games: Iterable[tuple[dict[str, Any], list[int]]],
    count: int,
    metadata: dict[str, Any],
) -> minari.MinariDataset:
    """Plays the `count` games again in `env`, each from its arguments of `reset` and actions."""

    def episodes() -> Iterator[EpisodeBuffer]:
        for index, (start, actions) in enumerate(games):
            yield _episode(env, start, actions)
            bar.update(index + 1)

    recipe = gymnasium.make(f"game2048/{type(env).__name__}-v0", **env._arguments())
    with ProgressBar("storing", count) as bar:
        # Minari takes them one by one, so only one episode's observations are in memory.
        buffers: Any = episodes()
        dataset: minari.MinariDataset = minari.create_dataset_from_buffers(
            dataset_id, buffers, recipe, **metadata
        )
    return dataset


def _episode(env: SingleEnv, start: dict[str, Any], actions: list[int]) -> EpisodeBuffer:
    first_observation, first_info = env.reset(**start)
    observations, rewards, terminated, truncated, infos = zip(*map(env.step, actions), strict=True)
    return EpisodeBuffer(
        **start,
        observations=_stacked([first_observation, *observations]),
        actions=actions,
        rewards=list(rewards),
        terminations=list(terminated),
        truncations=list(truncated),
        infos=_stacked([first_info, *infos]),
    )


def _stacked(items: Sequence[Any]) -> Any:
    if isinstance(items[0], dict):
        return {key: np.array([item[key] for item in items]) for key in items[0]}
    return np.array(items)
