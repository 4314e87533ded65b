"""The Python half of the game in a notebook. `_views/web/game.js` is the other."""

import json
import threading
import time
from typing import Any

import anywidget
import traitlets

from .._envs.single import SingleEnv
from .._games.game2048.envs import Game2048
from .._games.match3.envs import Match3
from .._views import page, picture
from .._views.palette import THEMES
from .controller import Controller

# Code can step a game far faster than a browser can draw it.
FRAME_SECONDS = 0.03
# Autoplay answers at least this often, so that Pause is felt at once.
BURST_SECONDS = 0.1


class GameWidget(anywidget.AnyWidget):
    """What `game2048.play` returns."""

    _css = page.style()

    _scene = traitlets.Dict().tag(sync=True)

    def __init__(self, controller: Controller) -> None:
        self._controller, self._best, self._changes = controller, 0, 0
        self._esm = page.script(controller.env._GAME, "game.js")
        self._sending, self._next_send = threading.Lock(), 0.0
        self._timer: threading.Timer | None = None
        self._latest = self._describe()
        super().__init__(_scene=self._latest)
        self.on_msg(self._receive)
        self.env._add_watcher(self._changed)

    @property
    def env(self) -> SingleEnv:
        """The game that is shown."""
        return self._controller.env

    @property
    def best_score(self) -> int:
        """The highest score that this widget has shown."""
        return self._best

    def close(self) -> None:
        """Remove the widget, and let the game step at full speed again."""
        if hasattr(self, "_controller"):
            self.env._remove_watcher(self._changed)
        super().close()

    def _describe(self) -> dict[str, Any]:
        env, cells = self.env, self.env._cells()
        self._best = max(self._best, env.score)
        # Scores travel as text: a browser's numbers stop being exact at 2**53.
        scene = {
            "change": self._changes,
            "rows": cells.shape[0],
            "columns": cells.shape[1],
            "cells": cells.ravel().tolist(),
            "move": json.loads(env._last_motion()),
            "score": str(env.score),
            "best": str(self._best),
            "counter": env._status_counter(),
            "done": env.done,
            "stuck": not env.legal_actions(),
            "canUndo": self._controller.can_undo(),
            "hasAgent": self._controller.agent is not None,
        }
        if isinstance(env, Game2048):
            scene |= {"won": env.won, "target": str(env._saved_settings()["target"])}
        elif isinstance(env, Match3) and not env.gravity:
            scene["taps"] = env.action_masks()[-cells.size :].tolist()
        return scene

    def _changed(self) -> None:
        self._changes += 1
        self._latest = self._describe()
        wait = self._next_send - time.monotonic()
        if wait <= 0:
            self._send_latest()
        elif self._timer is None:
            # It never touches the game, which its owner may be stepping.
            self._timer = threading.Timer(wait, self._send_late)
            self._timer.daemon = True
            self._timer.start()

    def _send_late(self) -> None:
        self._timer = None
        self._send_latest()

    def _send_latest(self) -> None:
        with self._sending:
            self._next_send = time.monotonic() + FRAME_SECONDS
            self._scene = self._latest

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        reply: dict[str, Any] = {"view": message.get("view"), "to": message.get("do")}
        try:
            reply |= self._obey(message)
        except Exception as error:  # a user's policy may raise anything, and has no cell to show it
            reply["error"] = f"{type(error).__name__}: {error}"
        self._latest = self._describe()
        self._send_latest()
        self.send(reply)

    def _obey(self, message: dict[str, Any]) -> dict[str, Any]:
        controller, env = self._controller, self.env
        match message:
            case {"do": "move", "action": action}:
                controller.move(action)
            case {"do": "move", "cells": cells} if isinstance(env, Match3):
                action = env.cells_to_action(*(divmod(cell, env._board_shape[1]) for cell in cells))
                return {} if controller.move(action) else {"refused": cells}
            case {"do": "undo"}:
                controller.undo()
            case {"do": "restart"}:
                controller.restart()
            case {"do": "hint"} if not self.env.done:
                hint = controller.hint()
                if isinstance(env, Match3):
                    return {"hint": {"cells": _numbered_cells(env, hint.action)}}
                return {"hint": {"action": hint.action, "labels": hint.labels()}}
            case {"do": "autoplay", "moves": moves}:
                deadline = time.monotonic() + BURST_SECONDS
                while moves > 0 and not self.env.done and time.monotonic() < deadline:
                    moves -= controller.move(controller.choose())
        return {}

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """With a picture for where widgets do not run, as on GitHub."""
        bundle = super()._repr_mimebundle_(**kwargs)
        png, layout = picture.cell_output(self.env._snapshot())
        return (bundle[0] if bundle else {}) | {"image/png": png}, {"image/png": layout}

    def __repr__(self) -> str:
        return f"<{THEMES[self.env._GAME].title} to play in a notebook; score {self.env.score:,}>"


def _numbered_cells(env: Match3, action: int) -> list[int]:
    return [row * env._board_shape[1] + column for row, column in env.action_to_cells(action)]
