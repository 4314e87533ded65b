"""A space of prompts that can cross the shared memory of Gymnasium's `AsyncVectorEnv`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import read_from_shared_memory


class PromptSpace(spaces.Text):
    """Gymnasium reads shared memory once, and expects a view. For `Text`, it gets a copy."""


@read_from_shared_memory.register(PromptSpace)
class _SharedPrompts(Sequence[str]):
    """The prompts that the memory holds now. `reset` and `step` return a deep copy: a tuple."""

    def __init__(self, space: PromptSpace, shared_memory: Any, n: int = 1) -> None:
        self._space = space
        self._codes = np.frombuffer(shared_memory.get_obj(), np.int32).reshape(n, -1)

    def __len__(self) -> int:
        return len(self._codes)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        codes, characters = self._codes[index], self._space.character_list
        return "".join([characters[code] for code in codes[codes < len(characters)]])

    def __deepcopy__(self, memo: object) -> tuple[str, ...]:
        return tuple(self)
