"""The scripts and styles in `web/`, put together for a widget or a page of their own."""

import base64
import html
import json
import zlib
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .palette import LOOKS


def _read(name: str) -> str:
    return (resources.files(__package__) / "web" / name).read_text(encoding="utf-8")


def style() -> str:
    return _read("style.css")


def script(name: str) -> str:
    """That script after what it builds on. A widget's module cannot import other files."""
    looks = json.dumps([look._asdict() for look in LOOKS])
    return f"const LOOKS = {looks};\n{_read('board.js')}\n{_read('controls.js')}\n{_read(name)}"


def tape(
    exponents: NDArray[np.uint8],
    scores: NDArray[np.int64],
    destinations: NDArray[np.uint8],
    spawned: NDArray[np.int64],
) -> dict[str, Any]:
    """A replay as `player.js` reads it: the first board, and how the tiles moved."""
    steps, (rows, columns) = len(spawned), exponents.shape[1:]
    cells = exponents.reshape(steps + 1, -1)
    new_tiles = np.where(spawned < 0, 0, cells[np.arange(1, steps + 1), spawned])
    # Distances repeat where destinations do not, so they compress far better.
    distances = (destinations - np.arange(rows * columns).astype(np.uint8))[cells[:-1] > 0]
    parts: list[NDArray[Any]] = [
        np.diff(scores).astype("<i8"),
        spawned.astype(np.uint8),
        new_tiles,
        distances,
    ]
    packed = zlib.compress(b"".join(part.tobytes() for part in parts))
    return {
        "rows": rows,
        "columns": columns,
        "steps": steps,
        "cells": cells[0].tolist(),
        "score": str(scores[0]),
        "packed": base64.b64encode(packed).decode(),
    }


def replay_page(tape: dict[str, Any], title: str) -> str:
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{html.escape(title)}</title>
<style>{style()}</style>
<body class="g2048-page">
<h1>{html.escape(title)}</h1>
<main></main>
<script type="module">
{script("player.js")}
await showReplay(document.querySelector("main"), {json.dumps(tape)});
document.querySelector(".g2048-grid").focus({{ preventScroll: true }});
</script>
</html>
"""


def picture_tag(png: bytes, layout: dict[str, int]) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img alt="The last board" width="{layout["width"]}" src="{source}">'
