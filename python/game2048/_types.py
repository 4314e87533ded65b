"""The types of the public arguments."""

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

from numpy.typing import NDArray

Seed: TypeAlias = SupportsIndex
Size: TypeAlias = int | Sequence[int]
Encoding: TypeAlias = Literal["exponents", "onehot", "values"]
Reward: TypeAlias = Literal["score", "log2", "survival"] | Sequence[float] | NDArray[Any]
IllegalPolicy: TypeAlias = Literal["noop", "terminate", "raise"]
Info: TypeAlias = dict[str, Any]
