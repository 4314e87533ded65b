"""Positions as an animated GIF."""

from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from .._extras import require
from . import picture

LAST_FRAME_MILLISECONDS = 2000


def write(
    file: BinaryIO, exponents: NDArray[np.uint8], scores: NDArray[np.int64], fps: float
) -> None:
    require("PIL", "gif")
    from PIL import Image

    # One palette for all frames, from a picture with every tile that they hold.
    sample = np.resize(np.unique(exponents), (8, 8))
    palette = Image.fromarray(picture.draw(sample, 1234567890)).quantize(
        255, Image.Quantize.MAXCOVERAGE
    )
    frames = (
        Image.fromarray(picture.draw(board, int(score))).quantize(
            palette=palette, dither=Image.Dither.NONE
        )
        for board, score in zip(exponents, scores, strict=True)
    )
    durations = [round(1000 / fps)] * (len(scores) - 1) + [LAST_FRAME_MILLISECONDS]
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)
