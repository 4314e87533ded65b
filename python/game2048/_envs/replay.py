"""A recorded episode."""

import importlib.util
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._common.files import read_text, replacing
from .._common.types import PathLike
from .._views import gif, page, picture
from .._views.palette import THEMES, Snapshot


class _Frames(NamedTuple):
    cells: NDArray[np.uint8]
    scores: NDArray[np.int64]
    actions: NDArray[np.int64]


class Replay:
    """An episode, from `env.replay()` or `Replay.load`. In a notebook it shows a player.

    It holds every step, so an illegal one repeats a board. `len` gives their number.
    """

    def __init__(self, native: _core.Replay) -> None:
        if not isinstance(native, _core.Replay):
            raise TypeError("a Replay comes from env.replay() or Replay.load(path)")
        self._native = native

    @cached_property
    def _frames(self) -> _Frames:
        return _Frames(*map(_read_only, self._native.frames()))

    @cached_property
    def boards(self) -> NDArray[np.int64]:
        """The game's `board` at the start and after each step: `(steps + 1, rows, columns)`."""
        return _read_only(np.array(self._native.values(), np.int64)[self._frames.cells])

    @property
    def game(self) -> str:
        """`"2048"` or `"match3"`."""
        return self._native.game()

    @property
    def scores(self) -> NDArray[np.int64]:
        """The score that goes with each board."""
        return self._frames.scores

    @property
    def actions(self) -> NDArray[np.int64]:
        """Each step's action."""
        return self._frames.actions

    def __len__(self) -> int:
        return self._native.totals()[0]

    def save(self, path: PathLike) -> None:
        """Write it as versioned JSON, at one to three bytes a step, whole or not at all."""
        with replacing(path) as file:
            file.write(self._native.to_json().encode())

    @classmethod
    def load(cls, path: PathLike) -> "Replay":
        """What `save` wrote, or the episode in a saved game that was being recorded."""
        try:
            return cls(_core.Replay(read_text(path)))
        except ValueError as error:
            raise ValueError(f"cannot load the replay {path}: {error}") from None

    def to_gif(self, path: PathLike, *, fps: float = 8, max_frames: int = 1000) -> None:
        """Write an animation. It needs the extra `gif`.

        Args:
            path: Where to write.
            fps: Boards a second, up to 50.
            max_frames: A longer game is thinned evenly, and keeps its first and last boards.
        """
        if not 0.1 <= fps <= 50:
            raise ValueError(f"fps must be from 0.1 to 50, got {fps}")
        if not isinstance(max_frames, int | np.integer) or max_frames < 2:
            raise ValueError(f"max_frames must be an integer from 2 up, got {max_frames!r}")
        shown = np.linspace(0, len(self), min(len(self) + 1, max_frames)).round().astype(int)
        with replacing(path) as file:
            gif.write(file, [self._snapshot(moment) for moment in shown], fps)

    def to_html(self, path: PathLike, *, title: str | None = None) -> None:
        """Write the player as one page, which needs no network and no other file."""
        title = f"{THEMES[self.game].title} replay" if title is None else str(title)
        with replacing(path) as file:
            file.write(page.replay_page(self._snapshot(-1), self._packed(), title).encode())

    def _packed(self) -> dict[str, Any]:
        return page.pack_replay(self._frames.cells[0], self.scores, self._native.motions())

    def _snapshot(self, moment: int) -> Snapshot:
        return Snapshot(self.game, self._frames.cells[moment], int(self.scores[moment]))

    def _repr_mimebundle_(self, **_: Any) -> picture.MimeBundle:
        last = self._snapshot(-1)
        if importlib.util.find_spec("anywidget") is None:
            hint = "<p>For a player, install game2048's extra <code>widget</code>.</p>"
            return {"text/html": page.picture_tag(last) + hint}, {}
        from .._views.player import Player

        player = Player(self.game, self._packed())
        data, metadata = picture.with_still(player._repr_mimebundle_(), last)
        return data | {"text/plain": repr(self)}, metadata

    def __repr__(self) -> str:
        steps, score, done = self._native.totals()
        return f"<Replay of {steps:,} steps, score {score:,}{'' if done else ' so far'}>"

    def __getstate__(self) -> str:
        return self._native.to_json()

    def __setstate__(self, state: str) -> None:
        self._native = _core.Replay(state)


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.setflags(write=False)
    return array
