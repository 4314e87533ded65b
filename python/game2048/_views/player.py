"""A replay's player in a notebook."""

import uuid
from typing import Any

import anywidget
import traitlets

from . import page


class BoardWidget(anywidget.AnyWidget):
    """What the player shares with the game."""

    _css = page.style()

    # By this, `web/saving.js` finds the widget's outputs.
    _id = traitlets.Unicode().tag(sync=True)

    def __init__(self, game: str, *scripts: str, **state: Any) -> None:
        self._esm = page.script(game, "saving.js", *scripts)
        name = uuid.uuid4().hex
        super().__init__(model_id=name, _id=name, **state)


class Player(BoardWidget):
    replay = traitlets.Dict().tag(sync=True)

    def __init__(self, game: str, replay: dict[str, Any]) -> None:
        super().__init__(game, "player.js", replay=replay)
