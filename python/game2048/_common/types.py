"""The types of the public arguments."""

import os
from collections.abc import Callable, Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Seed: TypeAlias = SupportsIndex
Size: TypeAlias = int | Sequence[int]
Encoding: TypeAlias = Literal["exponents", "onehot", "values"]
Reward: TypeAlias = Literal["score", "log2", "survival"] | Sequence[float] | NDArray[Any]
IllegalPolicy: TypeAlias = Literal["noop", "terminate", "raise"]
Info: TypeAlias = dict[str, Any]
PathLike: TypeAlias = str | os.PathLike[str]
# From observations and masks, and under `game_ids` the games' numbers, to actions.
Policy: TypeAlias = Callable[..., ArrayLike]
# From afterstates to an outcome for each.
Spawn: TypeAlias = Callable[[NDArray[np.uint8]], Any]
