"""A replay's player in a notebook."""

import anywidget
import traitlets

from . import page


class Player(anywidget.AnyWidget):
    _esm = page.script("player.js")
    _css = page.style()

    tape = traitlets.Dict().tag(sync=True)
