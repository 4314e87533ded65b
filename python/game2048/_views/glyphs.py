"""A few characters as pen strokes, so that a picture needs no font and no library."""

import functools
import itertools
import math

import numpy as np
from numpy.typing import NDArray

_Stroke = list[tuple[float, float]]
# As shares of a character's height.
_PEN, _ADVANCE = 0.19, 0.70


def _arc(x: float, y: float, across: float, down: float, start: float, end: float) -> _Stroke:
    """Around (x, y), in degrees clockwise from the right."""
    angles = np.radians(np.linspace(start, end, 24))
    return [(x + across * math.cos(angle), y + down * math.sin(angle)) for angle in angles]


_RING = [*_arc(0.28, 0.32, 0.28, 0.32, 180, 360), *_arc(0.28, 0.68, 0.28, 0.32, 0, 180), (0, 0.32)]
_SIX = [_arc(0.28, 0.7, 0.28, 0.3, 0, 360), _arc(0.42, 0.62, 0.42, 0.62, 172, 276)]
_P = [(0.02, 1), (0.02, 0), *_arc(0.28, 0.27, 0.25, 0.27, -90, 90), (0.02, 0.54)]
# In a box 0.56 wide and 1 high, from its top left.
_STROKES: dict[str, list[_Stroke]] = {
    "0": [_RING],
    "1": [[(0.07, 0.17), (0.31, 0), (0.31, 1)], [(0.06, 1), (0.54, 1)]],
    "2": [[*_arc(0.28, 0.26, 0.26, 0.26, 200, 395), (0.02, 1), (0.56, 1)]],
    "3": [_arc(0.26, 0.24, 0.25, 0.24, 210, 450), _arc(0.27, 0.74, 0.28, 0.26, 265, 510)],
    "4": [[(0.43, 1), (0.43, 0), (0, 0.72), (0.57, 0.72)]],
    "5": [[(0.5, 0), (0.08, 0), (0.05, 0.45), *_arc(0.26, 0.69, 0.29, 0.31, 228, 505)]],
    "6": _SIX,
    "7": [[(0, 0), (0.56, 0), (0.2, 1)]],
    "8": [_arc(0.28, 0.235, 0.24, 0.235, 0, 360), _arc(0.28, 0.735, 0.28, 0.265, 0, 360)],
    "9": [[(0.56 - x, 1 - y) for x, y in stroke] for stroke in _SIX],
    "^": [[(0.08, 0.35), (0.28, 0), (0.48, 0.35)]],
    "S": [_arc(0.28, 0.25, 0.26, 0.25, -30, -270) + _arc(0.28, 0.75, 0.27, 0.25, -90, 150)],
    "C": [_arc(0.33, 0.5, 0.33, 0.5, -48, -312)],
    "O": [_RING],
    "R": [_P, [(0.28, 0.54), (0.55, 1)]],
    "E": [[(0.52, 0), (0.04, 0), (0.04, 1), (0.52, 1)], [(0.04, 0.49), (0.46, 0.49)]],
    "A": [[(0, 1), (0.28, 0), (0.56, 1)], [(0.1, 0.7), (0.46, 0.7)]],
    "H": [[(0.02, 0), (0.02, 1)], [(0.54, 0), (0.54, 1)], [(0.02, 0.5), (0.54, 0.5)]],
    "I": [[(0.28, 0), (0.28, 1)], [(0.08, 0), (0.48, 0)], [(0.08, 1), (0.48, 1)]],
    "L": [[(0.06, 0), (0.06, 1), (0.54, 1)]],
    "N": [[(0.02, 1), (0.02, 0), (0.54, 1), (0.54, 0)]],
    "P": [_P],
    "T": [[(0, 0), (0.56, 0)], [(0.28, 0), (0.28, 1)]],
    "U": [[(0.54, 0), *_arc(0.28, 0.7, 0.26, 0.3, 0, 180), (0.02, 0)]],
    "Y": [[(0, 0), (0.28, 0.55), (0.56, 0)], [(0.28, 0.55), (0.28, 1)]],
    " ": [],
}


@functools.lru_cache(256)
def _glyph(character: str, height: int) -> NDArray[np.float64]:
    scale, width = height / (1 + _PEN), round(_ADVANCE * height)
    y, x = np.ogrid[: height + 2, :width]
    pixels = (x + 0.5 - width / 2) / scale + 0.28 + 1j * ((y - height / 2 - 0.5) / scale + 0.5)
    distance = np.full(pixels.shape, np.inf)
    for stroke in _STROKES[character]:
        for start, end in itertools.pairwise(itertools.starmap(complex, stroke)):
            along = ((pixels - start) / (end - start or 1e-9)).real.clip(0, 1)
            distance = np.minimum(distance, abs(pixels - start - along * (end - start)))
    ink: NDArray[np.float64] = ((_PEN / 2 - distance) * scale + 0.5).clip(0, 1)
    return ink


def write(text: str, height: int) -> NDArray[np.float64]:
    """How much ink each pixel gets, from 0 to 1."""
    return np.hstack([_glyph(character, height) for character in text])
