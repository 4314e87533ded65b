"""The scripts and styles in `web/`, put together for a widget or a page of their own."""

import base64
import html
import json
import zlib
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import picture
from .palette import THEMES, Snapshot


def _read(name: str) -> str:
    return (resources.files(__package__) / "web" / name).read_text(encoding="utf-8")


def style() -> str:
    """With every game's own `board.css`, since a notebook's widgets share one style sheet."""
    own = (resources.files(theme.package) / "board.css" for theme in THEMES.values())
    sheets = [file.read_text(encoding="utf-8") for file in own if file.is_file()]
    return "\n".join([_read("style.css"), *sheets])


def script(game: str, *names: str) -> str:
    """Those scripts after what they build on. A widget's module cannot import other files."""
    looks = json.dumps([look._asdict() for look in THEMES[game].looks])
    shared = map(_read, ("board.js", "controls.js", "keys.js"))
    own = (resources.files(THEMES[game].package) / "board.js").read_text(encoding="utf-8")
    return "\n".join([f"const LOOKS = {looks};", *shared, own, *map(_read, names)])


def pack_replay(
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


def replay_page(last: Snapshot, replay: dict[str, Any], title: str) -> str:
    """Where scripts run, the player takes the place of the last board's picture."""
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:;
  script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{html.escape(title)}</title>
<style>{style()}</style>
<body class="g2048-page">
<h1>{html.escape(title)}</h1>
<main><figure>
{picture_tag(last)}
<figcaption>This is the last board. To step through the game, allow JavaScript.</figcaption>
</figure></main>
<script type="module">
{script(last.game, "saving.js", "player.js")}
await showReplay(document.querySelector("main"), {json.dumps(replay)});
const focusBoard = () => document.querySelector(".g2048-grid").focus({{ preventScroll: true }});
focusBoard();
addEventListener("mouseup", () => document.activeElement === document.body && focusBoard());
</script>
</html>
"""


def picture_tag(last: Snapshot) -> str:
    png, layout = picture.cell_output(last)
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    words = f"The last board, at a score of {last.score:,}"
    return f'<img alt="{words}" width="{layout["width"]}" src="{source}">'
