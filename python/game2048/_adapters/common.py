"""What the adapters share. Their libraries address games by index, and want a dict for each."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common.types import Info
from .._envs.batch import BatchEnv


def refuse_arguments(arguments: Mapping[str, Any], **reasons: str) -> None:
    for name, reason in reasons.items():
        if name in arguments:
            raise TypeError(f"make_vec_env takes no {name}: {reason}")


def checked_indices(envs: BatchEnv, indices: Iterable[int]) -> list[int]:
    """The indices as a list would read them: negative ones count from the end."""
    games = range(envs.num_envs)
    return [games[index] for index in indices]


def get_attribute(envs: BatchEnv, indices: Sequence[int], name: str) -> list[Any]:
    """Unlike the batch's `get_attr`, this does not call a method."""
    with envs._single_games() as games:
        return [getattr(games[index], name) for index in indices]


def set_attribute(envs: BatchEnv, indices: Sequence[int], name: str, value: Any) -> None:
    with envs._single_games() as games:
        for index in indices:
            setattr(games[index], name, value)


def split_info(info: Info, games: slice | Sequence[int] | NDArray[np.intp]) -> list[Info]:
    """A batch's info as the dicts that these games would give on their own."""
    columns = {
        key: array[games] for key, array in info.items() if not key.startswith(("_", "final_"))
    }
    rows = zip(
        *(each.tolist() if each.ndim == 1 else each for each in columns.values()), strict=True
    )
    return [dict(zip(columns, row, strict=True)) for row in rows]


def observation_of(observations: Any, game: int) -> Any:
    """A copy, so that keeping one game's observation does not keep the batch's."""
    if isinstance(observations, dict):
        return {key: array[game].copy() for key, array in observations.items()}
    return observations[game].copy()
