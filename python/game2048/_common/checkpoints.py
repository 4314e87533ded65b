"""A file that long work is saved to again and again."""

import contextlib
import errno
import os
import secrets
from collections.abc import Callable, Container, Iterator
from pathlib import Path

from .files import check_writable, fingerprint, kept_file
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
        # Some network file systems have no locks, which is no reason to refuse the work.
        # `Checkpoints` still keeps two runs from replacing each other's saves.
        pass
    try:
        yield
    finally:
        # Before the release, since filelock does not accept a lock on a file that was deleted.
        if lock.lock_counter <= 1:
            with contextlib.suppress(OSError):
                lock_file.unlink()
        lock.release()


def is_foreign(path: PathLike, own_files: Container[bytes]) -> bool:
    """Whether `path` holds anything but a save with one of these fingerprints."""
    try:
        with open(path, "rb") as file:
            return bool(file.read(1)) and fingerprint(file) not in own_files
    except FileNotFoundError:
        return False


class Checkpoints:
    """Saves to one path, and keeps track of the newest complete file when that fails.

    While `is_taken()` says that the path holds someone else's work, the saves go beside it.
    """

    def __init__(self, path: PathLike, is_taken: Callable[[], bool] = lambda: False) -> None:
        self._path, self._is_taken = path, is_taken
        self._spare: Path | None = None

    def save(self, write: Callable[[PathLike], None]) -> None:
        """Calls `write(path)`. Its `OSError` is reworded to say what is left, and where."""
        try:
            beside = self._new_name() if self._is_taken() else None
            write(beside or self._path)
        except OSError as error:
            if kept := kept_file(error):
                self._replace_spare(kept)
            cause = os.strerror(error.errno) if error.errno else str(error)
            raise self._failure(error.errno or errno.EIO, cause) from error
        self._replace_spare(beside)
        if beside:
            raise self._failure(errno.EEXIST, "Another run has saved there")

    def _new_name(self) -> Path:
        path = Path(self._path)
        return path.with_stem(f"{path.stem}-{secrets.token_hex(4)}")

    def _replace_spare(self, newer: Path | None) -> None:
        if self._spare:
            with contextlib.suppress(OSError):
                self._spare.unlink()
        self._spare = newer

    def _failure(self, number: int, cause: str) -> OSError:
        if self._spare:
            left = f"The newest complete save is in {self._spare}."
        elif os.path.exists(self._path):
            left = "The file still holds the previous save."
        else:
            left = "There is no earlier save."
        return OSError(number, f"Could not save {self._path}: {cause}. {left}")
