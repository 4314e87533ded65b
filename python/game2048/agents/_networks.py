"""Checking what the user's network gives a search."""

import numpy as np
from numpy.typing import NDArray

from .._common.numbers import as_floats


def checked_values(
    name: str, result: object, noun: str, boards: NDArray[np.uint8]
) -> NDArray[np.float64]:
    """The `result` of the function `name` for these `boards`, each of which is a `noun`."""
    values, count = as_floats(f"the result of {name}", result), len(boards)
    if values.shape not in ((count,), (count, 1)):
        raise ValueError(
            f"{name} must return a number for each {noun}, with shape ({count},) or "
            f"({count}, 1), got shape {values.shape}"
        )
    check_finite(name, values, noun, boards)
    return values


def check_finite(
    name: str, numbers: NDArray[np.float64], noun: str, boards: NDArray[np.uint8]
) -> None:
    if not np.isfinite(numbers).all():
        index = tuple(np.argwhere(~np.isfinite(numbers))[0])
        got = "NaN" if np.isnan(numbers[index]) else numbers[index]
        raise ValueError(
            f"{name} must return finite numbers, got {got} "
            f"for the {noun} {boards[index[0]].tolist()}"
        )
