"""A position as text with a terminal's colours."""

import numpy as np
from numpy.typing import NDArray

from .palette import DARK_INK, FRAME, THEMES, Snapshot, rgb

RESET = "\x1b[0m"


def draw(snapshot: Snapshot, columns: int, lines: int, colour: bool = True) -> str:
    """With tiles as large as fit in this many columns and lines."""
    cells, theme = snapshot.cells, THEMES[snapshot.game]
    rows, across = cells.shape
    longest = max(len(theme.looks[cell].label) for cell in cells.flat)
    is_roomy = colour and 4 * rows + 1 <= lines and 10 * across + 2 <= columns
    width = 8 if is_roomy else max(longest, min(theme.text_width, (columns - 1) // across - 1))

    def painted(text: str, background: str, ink: str = DARK_INK) -> str:
        codes = ";".join(map(str, (1, 38, 2, *rgb(ink), 48, 2, *rgb(background))))
        return f"\x1b[{codes}m{text}{RESET}" if colour else text

    gap = painted("  " if is_roomy else " ", FRAME)

    def line(row: NDArray[np.uint8], labelled: bool) -> str:
        looks = (theme.looks[cell] for cell in row)
        labels = (((look.label or ".") * labelled, look) for look in looks)
        tiles = (painted(f"{label:^{width}}", look.colour, look.ink) for label, look in labels)
        return gap + gap.join(tiles) + gap

    if not is_roomy:
        return "\n".join(line(row, True) for row in cells)
    between = painted(" " * (10 * across + 2), FRAME)
    bands = ([line(row, False), line(row, True), line(row, False), between] for row in cells)
    return "\n".join([between, *(each for band in bands for each in band)])
