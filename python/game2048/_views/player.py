"""A replay's player in a notebook."""

from typing import Any

import anywidget
import traitlets

from . import page


class Player(anywidget.AnyWidget):
    _css = page.style()

    replay = traitlets.Dict().tag(sync=True)

    def __init__(self, game: str, replay: dict[str, Any]) -> None:
        self._esm = page.script(game, "player.js")
        super().__init__(replay=replay)
