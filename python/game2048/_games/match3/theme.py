"""How the gems look."""

import cmath
import math

import numpy as np

from ..._views.palette import DIGIT_HEIGHTS, Look, Theme, ink_on


def _round(corners: int, *radii: float, turn: float = 0, drop: float = 0) -> list[complex]:
    """Corners about the origin, clockwise from the top, at each of the radii in turn."""
    angles = (math.tau * ((corner + turn) / corners - 0.25) for corner in range(corners))
    return [cmath.rect(radii[n % len(radii)], angle) + drop * 1j for n, angle in enumerate(angles)]


def _heart() -> list[complex]:
    angles = np.linspace(0, math.tau, 36, endpoint=False)
    up = sum(weight * np.cos(n * angles) for n, weight in enumerate((13, -5, -2, -1), 1))
    return list((16 * np.sin(angles) ** 3 - 1j * (up + 2)) / 40)


_CROSS_ARM = (-0.14 - 0.14j, -0.14 - 0.39j, 0.14 - 0.39j)
# By kind. The first five differ the most, since most games have five.
_GEMS = {
    "circle": ("#d6352b", _round(36, 0.37)),
    "square": ("#2f68c4", _round(4, 0.45, turn=0.5)),
    "triangle": ("#238a4f", _round(3, 0.47, drop=0.1)),
    "star": ("#d99400", _round(10, 0.45, 0.21, drop=0.03)),
    "diamond": ("#8a3fc0", _round(4, 0.44, 0.34)),
    "cross": ("#3d3228", [corner * 1j**arm for arm in range(4) for corner in _CROSS_ARM]),
    "heart": ("#e8609f", _heart()),
    "hexagon": ("#129cab", _round(6, 0.4, turn=0.5)),
}


def _gem(kind: int, shape: str) -> Look:
    colour, corners = _GEMS[shape]
    outline = tuple(
        (round(0.5 + at.real, 3), round(0.5 + at.imag, 3)) for at in map(complex, corners)
    )
    return Look(str(kind), colour, ink_on(colour), DIGIT_HEIGHTS[1], shape, outline)


THEME = Theme(
    "Match-3", [_gem(*each) for each in enumerate(_GEMS)], text_width=3, package=__package__
)
