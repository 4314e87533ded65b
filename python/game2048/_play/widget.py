"""The Python half of the game in a notebook. `_views/web/game.js` is the other."""

import json
import threading
import time
from typing import Any

import anywidget
import traitlets
from IPython.core.getipython import get_ipython

from .._envs.single import SingleEnv
from .._views import page, picture
from .._views.palette import THEMES
from .controller import Controller

# Code can step a game far faster than a browser can draw it.
FRAME_SECONDS = 0.03
# Autoplay answers at least this often, so that Pause is felt at once.
BURST_SECONDS = 0.1
CELL_EVENTS = ("pre_run_cell", "post_run_cell")


class GameWidget(anywidget.AnyWidget):
    """What `game2048.play` returns."""

    _css = page.style()

    _scene = traitlets.Dict().tag(sync=True)
    # How often a cell has begun or ended. A request with an older count has waited behind a cell.
    _cell_events = traitlets.Int().tag(sync=True)

    def __init__(self, controller: Controller) -> None:
        self._controller, self._best, self._changes = controller, 0, 0
        self._esm = page.script(controller.env._GAME, "kernel.js", "game.js")
        self._sending, self._next_send = threading.Lock(), 0.0
        self._timer: threading.Timer | None = None
        self._latest = self._describe()
        self._shell = get_ipython()
        super().__init__(_scene=self._latest)
        self.on_msg(self._receive)
        self.comm.on_close(lambda _message: self.close())
        self.env._add_watcher(self._changed)
        if self._shell is not None:
            for event in CELL_EVENTS:
                self._shell.events.register(event, self._count_cell_event)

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
        if self.comm is not None:
            self.env._remove_watcher(self._changed)
            if self._shell is not None:
                for event in CELL_EVENTS:
                    self._shell.events.unregister(event, self._count_cell_event)
        super().close()

    def _count_cell_event(self, _event: object) -> None:
        self._cell_events += 1

    def _describe(self) -> dict[str, Any]:
        env, cells = self.env, self.env._cells()
        self._best = max(self._best, env.score)
        # Scores travel as text: a browser's numbers stop being exact at 2**53.
        return {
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
            **env._scene_details(),
        }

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

    def _receive(self, _widget: object, request: dict[str, Any], _buffers: object) -> None:
        reply = {"view": request["view"], "number": request["number"], "to": request["do"]}
        if request["cellEvents"] != self._cell_events:
            self.send_state("_cell_events")  # in case the page has missed a change
            reply["dropped"] = True
        elif request["do"] != "ping":
            try:
                reply |= self._obey(request)
            except Exception as error:  # a user's policy may raise anything, and has no cell for it
                reply["error"] = f"{type(error).__name__}: {error}"
            self._latest = self._describe()
            self._send_latest()
        self.send(reply)

    def _obey(self, request: dict[str, Any]) -> dict[str, Any]:
        controller, env = self._controller, self.env
        match request:
            case {"do": "move", "gesture": gesture}:
                if not controller.move(env._action_of(gesture)):
                    return {"refused": {"gesture": gesture}}
            case {"do": "undo"}:
                controller.undo()
            case {"do": "restart"}:
                controller.restart()
            case {"do": "hint"} if not self.env.done:
                hint = controller.hint()
                return {"hint": {"gesture": env._gesture_of(hint.action), "labels": hint.labels()}}
            case {"do": "autoplay", "moves": moves}:
                deadline = time.monotonic() + BURST_SECONDS
                while moves > 0 and not self.env.done and time.monotonic() < deadline:
                    moves -= controller.move(controller.choose())
        return {}

    def _repr_mimebundle_(self, **kwargs: Any) -> picture.MimeBundle:
        return picture.with_still(super()._repr_mimebundle_(**kwargs), self.env._snapshot())

    def __repr__(self) -> str:
        return f"<{THEMES[self.env._GAME].title} to play in a notebook; score {self.env.score:,}>"
