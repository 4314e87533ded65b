"""A progress bar on standard error."""

import shutil
import sys
import time


class ProgressBar:
    """Redraws one line in a terminal or a notebook. In a log it writes a line every tenth.

    Work that ends within `delay` seconds shows nothing.
    """

    WIDTH = 24
    REDRAW_SECONDS = 0.2

    def __init__(self, title: str, total: float, shown: bool = True, delay: float = 1.0) -> None:
        self._title, self._total, self._shown = title, total, shown and sys.stderr is not None
        self._redraws = "ipykernel" in sys.modules or (self._shown and sys.stderr.isatty())
        self._start = time.monotonic()
        self._next_draw = self._start + delay
        self._drawn_share: float | None = None
        self._note = ""

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        if self._drawn_share is None:
            return
        if failure is None and self._drawn_share < 1:
            self._draw(1.0)
        if self._redraws:
            print(file=sys.stderr)

    def update(self, done: float, note: str = "") -> None:
        self._note = note
        if not self._shown or time.monotonic() < self._next_draw:
            return
        share = min(done / self._total, 1.0)
        if self._redraws or int(10 * share) > int(10 * (self._drawn_share or 0)):
            self._draw(share)

    def _draw(self, share: float) -> None:
        now = time.monotonic()
        self._drawn_share, self._next_draw = share, now + self.REDRAW_SECONDS
        bar = "#" * int(share * self.WIDTH)
        minutes, seconds = divmod(int(now - self._start), 60)
        line = f"{self._title} [{bar:.<{self.WIDTH}}] {share:4.0%} {minutes}:{seconds:02}"
        line = f"{line}  {self._note}".rstrip()
        if self._redraws:
            # A line that wraps could not be redrawn.
            columns = max(shutil.get_terminal_size().columns - 1, 1)
            print(f"\r{line:<{columns}.{columns}}", end="", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)
