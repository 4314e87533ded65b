"""How the tiles look."""

from ..._views.palette import DIGIT_HEIGHTS, Look, Theme, ink_on

# By exponent, from the empty cell to 131072: from cream through red to gold, and then cool.
_COLOURS = [
    *["#cbbfb1", "#f3ebe0", "#efdbb4", "#f7b977", "#f59552", "#d9532f", "#bf2e22", "#f6e38d"],
    *["#f3d457", "#efbf24", "#dba211", "#ffd400", "#2b8659", "#14808f", "#2f68c4", "#6a4fc4"],
    *["#a03aa8", "#b52465"],
]
_BEYOND = "#101018"


def _tile(exponent: int) -> Look:
    label = "" if exponent == 0 else str(2**exponent) if exponent < 20 else f"2^{exponent}"
    colour = _COLOURS[exponent] if exponent < len(_COLOURS) else _BEYOND
    return Look(label, colour, ink_on(colour), DIGIT_HEIGHTS[len(label)])


THEME = Theme(
    "2048", [_tile(exponent) for exponent in range(64)], text_width=6, package=__package__
)
