"""Standard error, for reports whose failure must not end the work that they report on."""

import contextlib
import sys
from typing import Any

# A broken pipe or a full disk, a closed stream, and a write from within a signal handler.
_FAILURES = (OSError, ValueError, RuntimeError)


class ForgivingStream:
    """A text stream that drops what cannot be written."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with contextlib.suppress(*_FAILURES):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with contextlib.suppress(*_FAILURES):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def say(message: str) -> None:
    """Writes a line to standard error, if that is possible."""
    if sys.stderr is not None:
        print(message, file=ForgivingStream(sys.stderr), flush=True)


def is_terminal(stream: Any) -> bool:
    """False too for a standard stream that was closed, which Python may give as `None`."""
    try:
        return bool(stream.isatty())
    except (AttributeError, ValueError):
        return False
