"""How each tile looks, in every view."""

from typing import NamedTuple

PAPER, FRAME, DARK_INK, LIGHT_INK = "#fbf7f0", "#b3a494", "#3d3228", "#ffffff"

# By exponent, from the empty cell to 131072: from cream through red to gold, and then cool.
_COLOURS = [
    *["#cbbfb1", "#f3ebe0", "#efdbb4", "#f7b977", "#f59552", "#d9532f", "#bf2e22", "#f6e38d"],
    *["#f3d457", "#efbf24", "#dba211", "#ffd400", "#2b8659", "#14808f", "#2f68c4", "#6a4fc4"],
    *["#a03aa8", "#b52465"],
]
_BEYOND = "#101018"
# The digits' height as a share of the tile's side, by their number.
_HEIGHTS = [0, 0.40, 0.38, 0.30, 0.235, 0.19, 0.16]


class Look(NamedTuple):
    label: str
    colour: str
    ink: str
    height: float


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def _look(exponent: int) -> Look:
    label = "" if exponent == 0 else str(2**exponent) if exponent < 20 else f"2^{exponent}"
    colour = _COLOURS[exponent] if exponent < len(_COLOURS) else _BEYOND
    red, green, blue = rgb(colour)
    is_light = 0.3 * red + 0.59 * green + 0.11 * blue > 140
    return Look(label, colour, DARK_INK if is_light else LIGHT_INK, _HEIGHTS[len(label)])


LOOKS = [_look(exponent) for exponent in range(64)]
