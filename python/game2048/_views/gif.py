"""Positions as an animated GIF."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from .._common.extras import require
from . import picture
from .palette import DARK_INK, FRAME, GROUND, PAPER, THEMES, Look, Snapshot, rgb

LAST_FRAME_MILLISECONDS = 2000


def write(file: BinaryIO, snapshots: Sequence[Snapshot], fps: float) -> None:
    require("PIL", "gif")
    from PIL import Image

    palette = Image.new("P", (1, 1))
    palette.putpalette(_colours(THEMES[snapshots[0].game].looks))
    frames = (
        Image.fromarray(picture.draw(snapshot)).quantize(palette=palette, dither=Image.Dither.NONE)
        for snapshot in snapshots
    )
    durations = [round(1000 / fps)] * (len(snapshots) - 1) + [LAST_FRAME_MILLISECONDS]
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)


def _colours(looks: Sequence[Look]) -> bytes:
    """One palette for all frames: each colour, and its blends with those that it borders on."""
    pairs = {
        (look.colour, other)
        for look in looks
        for other in ([GROUND] if look.outline else [look.ink, FRAME])
    }
    pairs |= {(PAPER, DARK_INK), (PAPER, FRAME), (GROUND, FRAME)}
    blends = []
    for one, other in sorted(pairs):
        # Pillow matches colours coarsely, and would mistake a near blend for the pure one.
        steps = 2 + min(int(np.abs(np.subtract(rgb(one), rgb(other))).max()) // 45, 3)
        blends.append(np.linspace(rgb(one), rgb(other), steps))
    return np.unique(np.concatenate(blends).round().astype(np.uint8), axis=0).tobytes()
