"""Progress bars on standard error, drawn by tqdm."""

import os
import sys
import time
from collections.abc import Callable

from .console import ForgivingStream, is_terminal, say

FORMAT = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
REDRAW_SECONDS = 0.2


class ProgressBar:
    """A live bar in a terminal or a notebook, and a line for each tenth of the work in a log.

    Work that ends within `delay` seconds shows nothing, and does not even import tqdm.

    It uses tqdm's static methods only: an instance leaves a thread running, and its lock fixes
    multiprocessing's start method. The bar is text in a notebook too, so that it can be saved.
    """

    def __init__(self, title: str, total: float, shown: bool = True, delay: float = 1.0) -> None:
        self._title, self._total, self._shown = title, total, shown
        self._start = time.monotonic()
        self._next_draw = self._start + delay
        self._has_begun, self._note, self._logged_tenths = False, "", 0
        self._redraw: Callable[[str], None] | None = None

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        if self._has_begun and failure is None:
            self._draw(1.0)
        if self._redraw:
            say("")

    def update(self, done: float, note: str = "") -> None:
        self._note = note
        if not self._shown or (now := time.monotonic()) < self._next_draw or sys.stderr is None:
            return
        self._has_begun, self._next_draw = True, now + REDRAW_SECONDS
        self._draw(min(done / self._total, 1.0))

    def say(self, message: str) -> None:
        """Writes a line that the bar does not draw over."""
        if self._redraw:
            self._redraw("")
            message = "\r" + message
        say(message)

    def _draw(self, share: float) -> None:
        from tqdm import tqdm

        is_live = "ipykernel" in sys.modules or is_terminal(sys.stderr)
        line = tqdm.format_meter(
            share,
            1.0,
            time.monotonic() - self._start,
            ncols=_room() if is_terminal(sys.stderr) else None,
            prefix=self._title,
            ascii=not (is_live and str(getattr(sys.stderr, "encoding", "")).lower() == "utf-8"),
            bar_format=FORMAT,
            postfix=self._note,
        )
        if is_live:
            self._redraw = self._redraw or tqdm.status_printer(ForgivingStream(sys.stderr))
            self._redraw(line)
        elif int(10 * share) > self._logged_tenths:
            self._logged_tenths = int(10 * share)
            say(line)


def _room() -> int | None:
    """The longest line that does not wrap, if the terminal tells its width."""
    try:
        columns = os.get_terminal_size(sys.stderr.fileno()).columns
    except (AttributeError, OSError, ValueError):
        return None
    return columns - 1 if columns > 1 else None
