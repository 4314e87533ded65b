"""Positions as an animated GIF."""

from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from .._extras import require
from . import picture
from .palette import DARK_INK, FRAME, LOOKS, PAPER, rgb

LAST_FRAME_MILLISECONDS = 2000


def write(
    file: BinaryIO, exponents: NDArray[np.uint8], scores: NDArray[np.int64], fps: float
) -> None:
    require("PIL", "gif")
    from PIL import Image

    palette = Image.new("P", (1, 1))
    palette.putpalette(_colours())
    frames = (
        Image.fromarray(picture.draw(board, int(score))).quantize(
            palette=palette, dither=Image.Dither.NONE
        )
        for board, score in zip(exponents, scores, strict=True)
    )
    durations = [round(1000 / fps)] * (len(scores) - 1) + [LAST_FRAME_MILLISECONDS]
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)


def _colours() -> bytes:
    """One palette for all frames: each colour, and its blends with those that it borders on."""
    pairs = {(look.colour, other) for look in LOOKS for other in (look.ink, FRAME)}
    pairs |= {(PAPER, DARK_INK), (PAPER, FRAME)}
    blends = []
    for one, other in sorted(pairs):
        # Pillow matches colours coarsely, and would mistake a near blend for the pure one.
        steps = 2 + min(int(np.abs(np.subtract(rgb(one), rgb(other))).max()) // 45, 3)
        blends.append(np.linspace(rgb(one), rgb(other), steps))
    return np.unique(np.concatenate(blends).round().astype(np.uint8), axis=0).tobytes()
