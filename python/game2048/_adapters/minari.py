"""Whole games as a Minari dataset."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.storage import get_dataset_path

from .._common.progress import ProgressBar
from .._envs.single import SingleEnv


def create_dataset(
    dataset_id: str,
    env: SingleEnv,
    episodes: Iterable[EpisodeBuffer],
    count: int,
    metadata: dict[str, Any],
) -> minari.MinariDataset:
    """Stores the `count` episodes of `env`, all or none."""

    def counted() -> Iterator[EpisodeBuffer]:
        for done, each in enumerate(episodes, 1):
            yield each
            bar.update(done)

    folder = _new_folder(dataset_id)
    recipe = gymnasium.make(f"game2048/{type(env).__name__}-v0", **env._arguments())
    try:
        with ProgressBar("storing", count) as bar:
            # Minari takes them one by one, so only one episode's observations are in memory.
            buffers: Any = counted()
            dataset: minari.MinariDataset = minari.create_dataset_from_buffers(
                dataset_id, buffers, recipe, **metadata
            )
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # Minari would refuse this id from now on.
        raise
    return dataset


def episode(
    start: dict[str, Any],
    results: Iterable[tuple[Any, ...]],
    actions: list[int],
    rewards: list[float],
) -> EpisodeBuffer:
    """`start` holds the arguments of `reset`, and `results` what it and each `step` returned."""
    (first_observation, first_info), *steps = results
    observations, _, terminated, truncated, infos = zip(*steps, strict=True)
    return EpisodeBuffer(
        **start,
        observations=_stacked([first_observation, *observations]),
        actions=actions,
        rewards=rewards,
        terminations=list(terminated),
        truncations=list(truncated),
        infos=_stacked([first_info, *infos]),
    )


def _new_folder(dataset_id: str) -> Path:
    """Where Minari will put this dataset. Nothing is there yet."""
    try:
        parse_dataset_id(dataset_id)
    except (TypeError, ValueError):
        raise ValueError(
            "dataset_id must be a name with a version, such as 'game2048/greedy-v0', "
            f"got {dataset_id!r}"
        ) from None
    folder: Path = get_dataset_path(dataset_id)
    if folder.exists():
        raise ValueError(f"dataset_id must be new, and {dataset_id!r} exists already in {folder}")
    return folder


def _stacked(items: Sequence[Any]) -> Any:
    if isinstance(items[0], dict):
        return {key: np.array([item[key] for item in items]) for key in items[0]}
    return np.array(items)
