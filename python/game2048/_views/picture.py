"""A position as pixels."""

import functools
import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from . import glyphs
from .palette import DARK_INK, FRAME, LOOKS, PAPER, rgb

Pixels = NDArray[np.uint8]
_MARGIN, _HEADER = 12, 48


def draw(exponents: NDArray[np.uint8], score: int) -> Pixels:
    """The score above the board, as `(height, width, 3)`. Only the board's size changes those."""
    rows, columns = exponents.shape
    pitch, gap = _spacing(rows, columns)
    canvas = _background(rows, columns).copy()
    left, side = (canvas.shape[1] - columns * pitch + gap) // 2, pitch - gap
    for (row, column), exponent in np.ndenumerate(exponents):
        y, x = _MARGIN + _HEADER + gap + row * pitch, left + column * pitch
        canvas[y : y + side, x : x + side] = _tile(int(exponent), side)
    room = canvas.shape[1] - 2 * _MARGIN - 64
    digits = glyphs.write(str(score), min(26, int(room / len(str(score)) / 0.75)))
    _paint(canvas, digits, DARK_INK, _MARGIN + 34 - len(digits), _MARGIN + 64)
    return canvas


def png(pixels: Pixels) -> bytes:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    height, width, _ = pixels.shape
    lines = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # each begins with filter 0
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    body = chunk(b"IDAT", zlib.compress(lines.tobytes()))
    return b"\x89PNG\r\n\x1a\n" + header + body + chunk(b"IEND", b"")


def cell_output(exponents: NDArray[np.uint8], score: int) -> tuple[bytes, dict[str, int]]:
    """A PNG, and the width to show it at in a notebook."""
    pixels = draw(exponents, score)
    return png(pixels), {"width": pixels.shape[1] * 2 // 3}


def _spacing(rows: int, columns: int) -> tuple[int, int]:
    """From one cell to the next, and the gap between two."""
    pitch = max(380 // max(rows, columns, 3), 56)
    return pitch, pitch // 9


@functools.lru_cache(8)
def _background(rows: int, columns: int) -> Pixels:
    pitch, gap = _spacing(rows, columns)
    height, width = rows * pitch + gap, columns * pitch + gap
    # Video codecs want multiples of 16.
    sides = (-(-(side + 2 * _MARGIN) // 16) * 16 for side in (height + _HEADER, width))
    canvas = np.full((*sides, 3), rgb(PAPER), np.uint8)
    left = (canvas.shape[1] - width) // 2
    _paint(canvas, _rounded(height, width, gap), FRAME, _MARGIN + _HEADER, left)
    _paint(canvas, glyphs.write("SCORE", 14), "#7d6f61", _MARGIN + 18, _MARGIN + 4)
    return canvas


@functools.lru_cache(256)
def _tile(exponent: int, side: int) -> Pixels:
    look, tile = LOOKS[exponent], np.full((side, side, 3), rgb(FRAME), np.uint8)
    _paint(tile, _rounded(side, side, side / 14), look.colour, 0, 0)
    if look.label:
        ink = glyphs.write(look.label, round(look.height * side * 1.1))
        _paint(tile, ink, look.ink, (side - ink.shape[0]) // 2, (side - ink.shape[1]) // 2)
    return tile


def _rounded(height: int, width: int, radius: float) -> NDArray[np.float64]:
    y, x = (abs(np.arange(side) + 0.5 - side / 2) - side / 2 + radius for side in (height, width))
    cover: NDArray[np.float64] = radius + 0.5 - np.hypot(y.clip(0)[:, None], x.clip(0))
    return cover.clip(0, 1)


def _paint(canvas: Pixels, cover: NDArray[np.float64], colour: str, top: int, left: int) -> None:
    area = canvas[top : top + cover.shape[0], left : left + cover.shape[1]]
    area[:] = np.rint(area + cover[..., None] * (np.array(rgb(colour)) - area))
