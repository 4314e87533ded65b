"""A progress bar on standard error."""

import shutil
import sys
import time


class ProgressBar:
    """Redraws one line in a terminal or a notebook. In a log it writes a line every tenth."""

    WIDTH = 24

    def __init__(self, title: str, total: int) -> None:
        self._title, self._total, self._done = title, total, 0
        self._redraws = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._start = time.monotonic()
        self._shown = 0

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._redraws and self._shown:
            print(file=sys.stderr)

    def advance(self, amount: int, note: str = "") -> None:
        self._done = min(self._done + amount, self._total)
        share = self._done / self._total
        mark = int(share * (200 if self._redraws else 10))
        if mark == self._shown:
            return
        self._shown = mark
        bar = "#" * int(share * self.WIDTH)
        elapsed = time.monotonic() - self._start
        line = f"{self._title} [{bar:.<{self.WIDTH}}] {share:4.0%} {elapsed:3.0f}s  {note}".rstrip()
        if self._redraws:
            # A line that wraps could not be redrawn.
            columns = shutil.get_terminal_size().columns - 1
            print(f"\r{line:<{columns}.{columns}}", end="", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)
