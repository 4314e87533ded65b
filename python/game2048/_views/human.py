"""`render_mode="human"`: each step in the notebook or the terminal, at a pace to follow."""

import os
import shutil
import sys
import time
from typing import Any

from . import picture, text
from .palette import Snapshot


class Viewer:
    def __init__(self) -> None:
        self._due = 0.0
        self._cell: int | None = None
        self._output: Any = None

    def show(self, snapshot: Snapshot, fps: float) -> None:
        ipython = sys.modules.get("IPython")
        shell = ipython.get_ipython() if ipython else None
        in_notebook = hasattr(shell, "kernel")
        in_terminal = sys.stdout is not None and sys.stdout.isatty()
        if in_notebook or in_terminal:
            time.sleep(max(self._due - time.monotonic(), 0))
            self._due = time.monotonic() + 1 / fps
        if in_notebook:
            self._display(shell, *picture.cell_output(snapshot))
        else:
            columns, lines = shutil.get_terminal_size()
            colour = in_terminal and not os.environ.get("NO_COLOR")
            print(
                f"\nScore: {snapshot.score}\n{text.draw(snapshot, columns, lines - 3, colour)}",
                flush=True,
            )

    def _display(self, shell: Any, png: bytes, layout: dict[str, int]) -> None:
        """One picture for each cell that is run, updated in place."""
        display = sys.modules["IPython"].display
        image = display.Image(png, **layout)
        if self._cell == shell.execution_count:
            self._output.update(image)
        else:
            self._cell, self._output = (
                shell.execution_count,
                display.display(image, display_id=True),
            )
