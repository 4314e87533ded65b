"""How each cell looks, in every view."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

PAPER, FRAME, DARK_INK, LIGHT_INK = "#fbf7f0", "#b3a494", "#3d3228", "#ffffff"
# Behind an outline.
GROUND = "#f3ebe0"

# By exponent, from the empty cell to 131072: from cream through red to gold, and then cool.
_COLOURS = [
    *["#cbbfb1", "#f3ebe0", "#efdbb4", "#f7b977", "#f59552", "#d9532f", "#bf2e22", "#f6e38d"],
    *["#f3d457", "#efbf24", "#dba211", "#ffd400", "#2b8659", "#14808f", "#2f68c4", "#6a4fc4"],
    *["#a03aa8", "#b52465"],
]
_BEYOND = "#101018"
# The digits' height as a share of the tile's side, by their number.
_HEIGHTS = [0, 0.40, 0.38, 0.30, 0.235, 0.19, 0.16]


class Still(NamedTuple):
    """A moment of a game. Its cells index `LOOKS[game]`."""

    game: str
    cells: NDArray[np.uint8]
    score: int


class Look(NamedTuple):
    label: str
    colour: str
    ink: str
    height: float
    shape: str = ""
    """The name of the outline that stands for the label in a picture."""
    outline: tuple[tuple[float, float], ...] = ()
    """Its corners, in a square from 0 to 1."""


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def _ink_on(colour: str) -> str:
    red, green, blue = rgb(colour)
    return DARK_INK if 0.3 * red + 0.59 * green + 0.11 * blue > 140 else LIGHT_INK


def _tile(exponent: int) -> Look:
    label = "" if exponent == 0 else str(2**exponent) if exponent < 20 else f"2^{exponent}"
    colour = _COLOURS[exponent] if exponent < len(_COLOURS) else _BEYOND
    return Look(label, colour, _ink_on(colour), _HEIGHTS[len(label)])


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
    return Look(str(kind), colour, _ink_on(colour), _HEIGHTS[1], shape, outline)


LOOKS = {
    "2048": [_tile(exponent) for exponent in range(64)],
    "match3": [_gem(kind, shape) for kind, shape in enumerate(_GEMS)],
}
