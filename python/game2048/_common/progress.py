"""Progress bars on standard error, drawn by tqdm."""

import functools
import sys
import time
import warnings
from typing import Any

from .console import ForgivingStream, is_terminal, say

FORMAT = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
REDRAW_SECONDS = 0.2


class ProgressBar:
    """A live bar in a terminal or a notebook, and a line for each tenth of the work in a log.

    Work that ends within `delay` seconds shows nothing, and does not even import tqdm.
    """

    def __init__(self, title: str, total: float, shown: bool = True, delay: float = 1.0) -> None:
        self._title, self._total, self._shown = title, total, shown
        self._start = time.monotonic()
        self._next_draw = self._start + delay
        self._display: _Live | _Logged | None = None
        self._note = ""

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        if self._display and failure is None:
            self._display.draw(1.0, time.monotonic() - self._start, self._note)
        if isinstance(self._display, _Live):
            self._display.bar.close()

    def update(self, done: float, note: str = "") -> None:
        self._note = note
        if not self._shown or (now := time.monotonic()) < self._next_draw or sys.stderr is None:
            return
        if self._display is None:
            is_live = "ipykernel" in sys.modules or is_terminal(sys.stderr)
            self._display = (_Live if is_live else _Logged)(self._title)
        self._next_draw = now + REDRAW_SECONDS
        self._display.draw(min(done / self._total, 1.0), now - self._start, note)

    def say(self, message: str) -> None:
        """Writes a line that the bar does not draw over."""
        if isinstance(self._display, _Live):
            self._display.bar.clear()
        say(message)


class _Live:
    def __init__(self, title: str) -> None:
        self.bar = _tqdm()(
            desc=title,
            total=1.0,
            bar_format=FORMAT,
            file=ForgivingStream(sys.stderr),
            dynamic_ncols=is_terminal(sys.stderr),
        )

    def draw(self, share: float, seconds: float, note: str) -> None:
        # The work began before the bar was made.
        self.bar.n, self.bar.start_t = share, time.time() - seconds
        self.bar.set_postfix_str(note)


class _Logged:
    def __init__(self, title: str) -> None:
        self._title, self._tenths = title, 0

    def draw(self, share: float, seconds: float, note: str) -> None:
        if int(10 * share) > self._tenths:
            self._tenths = int(10 * share)
            style = {"prefix": self._title, "ascii": True, "bar_format": FORMAT, "postfix": note}
            say(_tqdm().format_meter(share, 1.0, seconds, **style))


@functools.cache
def _tqdm() -> Any:
    from tqdm.std import TqdmDefaultWriteLock, TqdmWarning  # type: ignore[attr-defined]

    with warnings.catch_warnings():
        # In a notebook without ipywidgets it warns, and then draws a text bar that serves well.
        warnings.simplefilter("ignore", TqdmWarning)
        from tqdm.auto import tqdm

    # By default, a bar leaves a thread running, and its lock fixes multiprocessing's start method.
    quiet = {"monitor_interval": 0, "_lock": TqdmDefaultWriteLock.th_lock}
    return type("Bar", (tqdm,), quiet)
