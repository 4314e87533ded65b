"""Whole games as a Minari dataset."""

import contextlib
import json
import secrets
import shutil
from collections.abc import Generator, Iterable, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import gen_dataset_id, parse_dataset_id
from minari.dataset.minari_storage import METADATA_FILE_NAME, MinariStorage
from minari.namespace import create_namespace
from minari.storage import get_dataset_path

from .._common.progress import ProgressBar
from .._common.signals import ending_as_ctrl_c, uninterrupted
from .._envs.single import SingleEnv


def create_dataset(
    dataset_id: str,
    env: SingleEnv,
    episodes: Iterable[EpisodeBuffer],
    count: int,
    metadata: dict[str, Any],
) -> minari.MinariDataset:
    """Stores the `count` episodes of `env` in a hidden folder, which takes the id once whole."""
    namespace = _namespace_of(dataset_id)
    folder: Path = get_dataset_path(dataset_id)
    _check_new(dataset_id, folder)
    recipe = gymnasium.make(f"game2048/{type(env).__name__}-v0", **env._arguments())
    if namespace:
        with contextlib.suppress(ValueError):  # It exists already.
            create_namespace(namespace)

    # Minari starts a dataset only under an id, and no id names a hidden folder.
    draft_id = gen_dataset_id(namespace, secrets.token_hex(8), 0)
    draft: Path = get_dataset_path(draft_id)
    hidden = draft.with_name(f".{draft.name}.partial")
    with ending_as_ctrl_c():
        try:
            minari.create_dataset_from_buffers(draft_id, [], recipe, **metadata)
            draft.rename(hidden)
            _set_id(hidden / "data", dataset_id)
            with contextlib.closing(_one_by_one(episodes, count)) as buffers:
                MinariStorage.read(hidden / "data").update_episodes(buffers)
            try:
                hidden.rename(folder)  # This never replaces a folder that holds anything.
            except OSError:
                _check_new(dataset_id, folder)
                raise
        finally:
            for unfinished in (draft, hidden):
                shutil.rmtree(unfinished, ignore_errors=True)
    dataset: minari.MinariDataset = minari.load_dataset(dataset_id)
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
    columns = _stacked([first_info, *infos])
    return EpisodeBuffer(
        **start,
        observations=_stacked([first_observation, *observations]),
        actions=actions,
        rewards=rewards,
        terminations=list(terminated),
        truncations=list(truncated),
        # Minari's Arrow storage cannot read back an info that was an array of one axis.
        infos={key: each if each.ndim > 1 else list(each) for key, each in columns.items()},
    )


def _namespace_of(dataset_id: str) -> str | None:
    try:
        namespace: str | None = parse_dataset_id(dataset_id)[0]
    except (TypeError, ValueError):
        raise ValueError(
            "dataset_id must be a name with a version, such as 'game2048/greedy-v0', "
            f"got {dataset_id!r}"
        ) from None
    return namespace


def _check_new(dataset_id: str, folder: Path) -> None:
    if folder.exists():
        raise ValueError(f"dataset_id must be new, and {dataset_id!r} exists already in {folder}")


def _set_id(data: Path, dataset_id: str) -> None:
    metadata = MinariStorage.read_raw_metadata(data) | {"dataset_id": dataset_id}
    (data / METADATA_FILE_NAME).write_text(json.dumps(metadata))


def _one_by_one(
    episodes: Iterable[EpisodeBuffer], count: int
) -> Generator[EpisodeBuffer, None, None]:
    """Only one episode's observations are in memory at a time."""
    with ProgressBar("storing", count) as bar:
        for done, each in enumerate(episodes, 1):
            # h5py would lose a KeyboardInterrupt that came while it freed an object.
            with uninterrupted("storing a game"):
                yield each
            bar.update(done)


def _stacked(items: Sequence[Any]) -> Any:
    if isinstance(items[0], dict):
        return {key: np.array([item[key] for item in items]) for key in items[0]}
    return np.array(items)
