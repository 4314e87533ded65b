"""The scripts and styles in `web/`, put together for a widget or a page of their own."""

import base64
import html
import json
import zlib
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .palette import THEMES


def _read(name: str) -> str:
    return (resources.files(__package__) / "web" / name).read_text(encoding="utf-8")


def style() -> str:
    return _read("style.css")


def script(game: str, name: str) -> str:
    """That script after what it builds on. A widget's module cannot import other files."""
    looks = json.dumps([look._asdict() for look in THEMES[game].looks])
    own = (resources.files(THEMES[game].package) / "board.js").read_text(encoding="utf-8")
    parts = [_read("board.js"), _read("controls.js"), own, _read(name)]
    return "\n".join([f"const LOOKS = {looks};", *parts])


def tape(
    first_cells: NDArray[np.uint8], scores: NDArray[np.int64], motions: bytes
) -> dict[str, Any]:
    """A replay as `player.js` reads it: the first board, each step's points, and what moved."""
    packed = zlib.compress(np.diff(scores).astype("<i8").tobytes() + motions)
    return {
        "rows": first_cells.shape[0],
        "columns": first_cells.shape[1],
        "steps": len(scores) - 1,
        "cells": first_cells.ravel().tolist(),
        "score": str(scores[0]),
        "packed": base64.b64encode(packed).decode(),
    }


def replay_page(game: str, tape: dict[str, Any], title: str) -> str:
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
{script(game, "player.js")}
await showReplay(document.querySelector("main"), {json.dumps(tape)});
document.querySelector(".g2048-grid").focus({{ preventScroll: true }});
</script>
</html>
"""


def picture_tag(png: bytes, layout: dict[str, int]) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img alt="The last board" width="{layout["width"]}" src="{source}">'
