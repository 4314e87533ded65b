"""A file that long work is saved to again and again."""

import contextlib
import errno
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from .files import check_writable, kept_file
from .types import PathLike


@contextlib.contextmanager
def sole_writer(path: PathLike) -> Iterator[None]:
    """Reserves `path` for this thread, or raises `BlockingIOError` if another run has it.

    The lock is the operating system's, so it ends with its process. Calls may be nested.
    """
    import filelock

    check_writable(path)
    target = Path(os.path.realpath(path))
    lock_file = target.with_name(f".{target.name}.lock")
    # A soft lock, which is only a file, would outlive a killed process.
    lock = filelock.FileLock(lock_file, is_singleton=True, fallback_to_soft=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        message = "Another run is saving to this file. Stop that run, or choose another path"
        raise BlockingIOError(errno.EAGAIN, message, os.fspath(path)) from None
    except OSError:
        pass  # Some network file systems have no locks, which is no reason to refuse the work.
    try:
        yield
    finally:
        # Before the release, since filelock does not accept a lock on a file that was deleted.
        if lock.lock_counter <= 1:
            with contextlib.suppress(OSError):
                lock_file.unlink()
        lock.release()


class Checkpoints:
    """Saves to one path, and keeps track of the newest complete file when that fails."""

    def __init__(self, path: PathLike) -> None:
        self._path = path
        self._spare: Path | None = None

    def save(self, write: Callable[[PathLike], None]) -> None:
        """Calls `write(path)`. Its `OSError` is reworded to say what is left, and where."""
        try:
            write(self._path)
        except OSError as error:
            if kept := kept_file(error):
                self._replace_spare(kept)
            cause = os.strerror(error.errno) if error.errno else str(error)
            message = f"Could not save {self._path}: {cause}. {self._what_is_left()}"
            raise OSError(error.errno or errno.EIO, message) from error
        self._replace_spare(None)

    def _replace_spare(self, newer: Path | None) -> None:
        if self._spare:
            with contextlib.suppress(OSError):
                self._spare.unlink()
        self._spare = newer

    def _what_is_left(self) -> str:
        if self._spare:
            return f"The newest complete save is in {self._spare}."
        if os.path.exists(self._path):
            return "The file still holds the previous save."
        return "There is no earlier save."
