"""The Python half of the game in a notebook. `_views/web/game.js` is the other."""

import json
import threading
import time
from typing import Any

import traitlets
from IPython.core.getipython import get_ipython

from .._envs.single import SingleEnv
from .._views import picture
from .._views.palette import THEMES
from .._views.player import BoardWidget
from .controller import Controller

# Code can step a game far faster than a browser can draw it.
FRAME_SECONDS = 0.03
# Autoplay answers at least this often, so that Pause is felt at once.
BURST_SECONDS = 0.1
# The page says after half a second that moves are ignored. This is less, to make that true.
SLOW_SECONDS = 0.4
CELL_EVENTS = ("pre_run_cell", "post_run_cell")

# The widgets that follow their games, and so slow them. One falls asleep when a view of it goes, or
# its game gets a new widget. It wakes when it is displayed, or hears from a view that is left.
_AWAKE: set["GameWidget"] = set()


class GameWidget(BoardWidget):
    """What `game2048.play` returns."""

    _scene = traitlets.Dict().tag(sync=True)
    # A new round begins around each cell, and after other slow work. Each view answers it with a
    # ping. A request from an older round has waited behind that work, and is dropped.
    _round = traitlets.Int().tag(sync=True)

    def __init__(self, controller: Controller) -> None:
        self._controller, self._best, self._changes = controller, 0, 0
        self._sending, self._next_send = threading.Lock(), 0.0
        self._timer: threading.Timer | None = None
        self._latest = self._describe()
        self._shell = get_ipython()
        super().__init__(self.env._GAME, "kernel.js", "game.js", _scene=self._latest)
        self.on_msg(self._receive)
        self.comm.on_close(lambda _message: self.close())
        for earlier in [each for each in _AWAKE if each.env is self.env]:
            earlier._sleep()
        self._wake()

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
        super().close()
        self._sleep()

    def _wake(self) -> None:
        if self in _AWAKE or self.comm is None:
            return
        _AWAKE.add(self)
        self.env._add_watcher(self._changed)
        if self._shell is not None:
            for event in CELL_EVENTS:
                self._shell.events.register(event, self._begin_round)
        self._begin_round()
        if self._describe() != self._latest:
            self._changed()

    def _sleep(self) -> None:
        if self not in _AWAKE:
            return
        _AWAKE.remove(self)
        self.env._remove_watcher(self._changed)
        if self._shell is not None:
            for event in CELL_EVENTS:
                self._shell.events.unregister(event, self._begin_round)
        self._begin_round()

    def _begin_round(self, _event: object = None) -> None:
        self._round += 1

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
            "hasAgent": self._controller.has_agent,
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
        if request["do"] == "leave":
            self._sleep()
            return
        self._wake()
        reply = {"view": request["view"], "number": request["number"], "to": request["do"]}
        if request["round"] != self._round:
            reply["dropped"] = True
        elif request["do"] != "ping":
            reply |= self._attempt(request)
        if request["do"] == "ping":
            self.send_state(["_scene", "_round"])  # in case the page has missed a change
        self.send(reply)

    def _attempt(self, request: dict[str, Any]) -> dict[str, Any]:
        start = time.monotonic()
        try:
            return self._obey(request)
        except KeyboardInterrupt:
            return {"error": "The agent was interrupted."}
        except Exception as error:  # a user's policy may raise anything, and has no cell for it
            return {"error": f"{type(error).__name__}: {error}"}
        finally:
            if time.monotonic() - start > SLOW_SECONDS:
                self._begin_round()
            self._latest = self._describe()
            self._send_latest()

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
        self._wake()
        return picture.with_still(super()._repr_mimebundle_(**kwargs), self.env._snapshot())

    def __repr__(self) -> str:
        return f"<{THEMES[self.env._GAME].title} to play in a notebook; score {self.env.score:,}>"
