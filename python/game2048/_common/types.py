"""The types of the public arguments."""

import os
from collections.abc import Callable, Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

from numpy.typing import ArrayLike, NDArray

Seed: TypeAlias = SupportsIndex
Size: TypeAlias = int | Sequence[int]
Encoding: TypeAlias = Literal["exponents", "onehot", "values"]
Reward: TypeAlias = Literal["score", "log2", "survival"] | Sequence[float] | NDArray[Any]
IllegalPolicy: TypeAlias = Literal["noop", "terminate", "raise"]
Info: TypeAlias = dict[str, Any]
PathLike: TypeAlias = str | os.PathLike[str]
Policy: TypeAlias = Callable[[Any, NDArray[Any]], ArrayLike]
