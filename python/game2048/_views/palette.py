"""The colours that all games share, and the form in which each gives its own looks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

PAPER, FRAME, DARK_INK, LIGHT_INK = "#fbf7f0", "#b3a494", "#3d3228", "#ffffff"
# Behind an outline.
GROUND = "#f3ebe0"

# The digits' height as a share of the tile's side, by their number.
DIGIT_HEIGHTS = [0, 0.40, 0.38, 0.30, 0.235, 0.19, 0.16]


class Snapshot(NamedTuple):
    """A moment of a game. Its cells index `THEMES[game].looks`."""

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


class Theme(NamedTuple):
    """How a game looks in every view."""

    title: str
    looks: list[Look]
    """By the number in a cell."""
    text_width: int
    """The columns that a cell takes in a terminal."""
    package: str
    """The package that holds the game's `board.js`, and its `board.css` if it has one."""


THEMES: dict[str, Theme] = {}
"""By the game's name. `register` in `_envs/registry.py` fills it."""


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def ink_on(colour: str) -> str:
    red, green, blue = rgb(colour)
    return DARK_INK if 0.3 * red + 0.59 * green + 0.11 * blue > 140 else LIGHT_INK
