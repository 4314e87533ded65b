"""Numbers from the user's code."""

import numpy as np
from numpy.typing import NDArray


def as_floats(name: str, numbers: object) -> NDArray[np.float64]:
    """From a list, or from NumPy, JAX or PyTorch, on any device and with or without gradients."""
    if hasattr(numbers, "detach"):
        numbers = numbers.detach().cpu().double()
    message = f"{name} must be an array of real numbers, got "
    try:
        array = np.asarray(numbers)
    except ValueError:
        raise ValueError(message + "rows of differing lengths") from None
    # The kind of JAX's bfloat16 is "V".
    if array.dtype.kind not in "biufV":
        raise TypeError(f"{message}{numbers!r:.60}")
    return array.astype(np.float64, copy=False)


def check_count(name: str, count: object, low: int, high: int) -> None:
    message = f"{name} must be an integer from {low} to {high}, got {count!r}"
    if isinstance(count, bool) or not isinstance(count, int | np.integer):
        raise TypeError(message)
    if not low <= int(count) <= high:
        raise ValueError(message)
