"""A position as pixels."""

import functools
import itertools
import struct
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import glyphs
from .palette import DARK_INK, FRAME, GROUND, PAPER, THEMES, Look, Snapshot, rgb

Pixels = NDArray[np.uint8]
MimeBundle = tuple[dict[str, Any], dict[str, Any]]
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_MARGIN, _HEADER = 12, 48
# It is drawn, because an untrusted notebook shows one form of an output, and no picture in HTML.
_CAPTION = ("STILL PICTURE", "RUN THE CELL TO PLAY")


def draw(snapshot: Snapshot) -> Pixels:
    """The score above the board, as `(height, width, 3)`. Only the board's size changes those."""
    game, cells, score = snapshot
    rows, columns = cells.shape
    pitch, gap = _spacing(rows, columns)
    canvas = _background(rows, columns).copy()
    left, side = (canvas.shape[1] - columns * pitch + gap) // 2, pitch - gap
    for (row, column), cell in np.ndenumerate(cells):
        y, x = _MARGIN + _HEADER + gap + row * pitch, left + column * pitch
        canvas[y : y + side, x : x + side] = _tile(THEMES[game].looks[int(cell)], side)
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


def cell_output(snapshot: Snapshot, caption: tuple[str, ...] = ()) -> tuple[bytes, dict[str, int]]:
    """A PNG, and the width to show it at in a notebook."""
    pixels = draw(snapshot)
    pixels = np.vstack([pixels, *(_caption_line(line, pixels.shape[1]) for line in caption)])
    return png(pixels), {"width": pixels.shape[1] * 2 // 3}


def with_still(bundle: MimeBundle | None, snapshot: Snapshot) -> MimeBundle:
    """A widget's output, with a picture for where widgets do not run, as on GitHub."""
    data, metadata = bundle or ({}, {})
    still, layout = cell_output(snapshot, _CAPTION)
    ours = {"image/png": layout, "game2048": {"widget": data.get(WIDGET_VIEW)}}  # for saving.js
    return data | {"image/png": still}, metadata | ours


def _caption_line(text: str, width: int) -> Pixels:
    line = np.full((28, width, 3), rgb(PAPER), np.uint8)
    ink = glyphs.write(text, min(17, int(width / len(text) / 0.8)))
    _paint(line, ink, DARK_INK, 0, (width - ink.shape[1]) // 2)
    return line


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
def _tile(look: Look, side: int) -> Pixels:
    tile = np.full((side, side, 3), rgb(FRAME), np.uint8)
    _paint(tile, _rounded(side, side, side / 14), GROUND if look.outline else look.colour, 0, 0)
    if look.outline:
        _paint(tile, _inside(look.outline, side), look.colour, 0, 0)
    elif look.label:
        ink = glyphs.write(look.label, round(look.height * side * 1.1))
        _paint(tile, ink, look.ink, (side - ink.shape[0]) // 2, (side - ink.shape[1]) // 2)
    return tile


def _rounded(height: int, width: int, radius: float) -> NDArray[np.float64]:
    y, x = (abs(np.arange(side) + 0.5 - side / 2) - side / 2 + radius for side in (height, width))
    cover: NDArray[np.float64] = radius + 0.5 - np.hypot(y.clip(0)[:, None], x.clip(0))
    return cover.clip(0, 1)


def _inside(outline: tuple[tuple[float, float], ...], side: int) -> NDArray[np.float64]:
    """How much of each pixel a polygon covers, by counting the edges to the left of 16 points."""
    y, x = ((each + 0.5) / (4 * side) for each in np.ogrid[: 4 * side, : 4 * side])
    inside = np.zeros((4 * side, 4 * side), bool)
    for (x0, y0), (x1, y1) in itertools.pairwise((*outline, outline[0])):
        if y0 != y1:
            inside ^= ((y0 < y) != (y1 < y)) & (x > x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    cover: NDArray[np.float64] = inside.reshape(side, 4, side, 4).mean((1, 3))
    return cover


def _paint(canvas: Pixels, cover: NDArray[np.float64], colour: str, top: int, left: int) -> None:
    area = canvas[top : top + cover.shape[0], left : left + cover.shape[1]]
    area[:] = np.rint(area + cover[..., None] * (np.array(rgb(colour)) - area))
