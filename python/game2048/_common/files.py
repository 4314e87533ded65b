"""Reading files within a limit, and replacing them whole or not at all."""

import contextlib
import errno
import hashlib
import json
import os
import secrets
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .._core import MAX_SAVE_BYTES
from .types import PathLike


def read_limited(file: BinaryIO, limit: int = MAX_SAVE_BYTES) -> bytes:
    """The rest of a file, unless it is too long. A pipe is found to be so only by reading."""
    pieces, length, known_length = [], 0, 0
    with contextlib.suppress(OSError):
        known_length = os.fstat(file.fileno()).st_size
    while max(length, known_length) <= limit and (piece := file.read(2**20)):
        pieces.append(piece)
        length += len(piece)
    if max(length, known_length) > limit:
        raise ValueError(f"its length must be at most {limit >> 20} MiB")
    return b"".join(pieces)


def read_text(path: PathLike) -> str:
    with open(os.fspath(path), "rb") as file:
        return decoded(read_limited(file))


def fingerprint(file: BinaryIO) -> bytes:
    """Tells saves apart by their two ends, which hold the header and the checksum."""
    length, end = file.seek(0, os.SEEK_END), 2**16
    digest = hashlib.sha256(str(length).encode())
    for start in (0, max(length - end, 0)):
        file.seek(start)
        digest.update(file.read(end))
    return digest.digest()


def decoded(text: str | bytes) -> str:
    """Text as it is, or from UTF-8, UTF-16 or UTF-32."""
    if isinstance(text, bytes | bytearray):
        if len(text) > MAX_SAVE_BYTES:
            raise ValueError(f"the text's length must be at most {MAX_SAVE_BYTES >> 20} MiB")
        encoding = json.detect_encoding(text)
        try:
            return text.decode(encoding)
        except UnicodeDecodeError as error:
            line = text[: error.start].count(b"\n") + 1
            raise ValueError(f"line {line} is not {encoding.upper()} text") from None
    if not isinstance(text, str):
        raise TypeError(f"text must be str or bytes, got {type(text).__name__}")
    return text


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes `path`'s place and permissions, whole, unless the block raises.

    If it is complete and only the renaming fails, it is kept: see `kept_file`.
    """
    target, file = _open_beside(path)
    partial, is_complete = Path(file.name), False
    try:
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        is_complete = True
        os.replace(partial, target)
    except BaseException as error:
        if is_complete and isinstance(error, OSError) and partial.exists():
            named = _named(error, path, f". The complete new file is kept as {partial}")
            vars(named)["kept"] = partial
            raise named from None
        with contextlib.suppress(OSError):
            partial.unlink()
        if isinstance(error, OSError) and error.errno and (is_complete or not error.filename):
            raise _named(error, path) from None
        raise
    _sync_folder(target.parent)


def kept_file(error: OSError) -> Path | None:
    """The complete file that `replacing` left behind when it raised `error`."""
    return getattr(error, "kept", None)


def check_writable(path: PathLike) -> None:
    """Fails now as `replacing` would later, after long work."""
    _, file = _open_beside(path)
    file.close()
    os.unlink(file.name)


def _open_beside(path: PathLike) -> tuple[Path, BinaryIO]:
    """The file that `path` leads to, and a new hidden one in its folder."""
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
    old = target.stat() if target.exists() else None
    if old and not stat.S_ISREG(old.st_mode):
        raise ValueError(f"{path} is a device or a pipe, and cannot be replaced by a file")

    def create(name: str, flags: int) -> int:
        # Private from the start, as whoever opened it could go on reading after a chmod.
        descriptor = os.open(name, flags, 0o600 if old else 0o666)
        if old and os.name == "posix":
            with contextlib.suppress(OSError):
                os.fchown(descriptor, -1, old.st_gid)
            with contextlib.suppress(OSError):
                os.fchmod(descriptor, old.st_mode & 0o777)
        return descriptor

    partial = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.partial")
    try:
        return target, open(partial, "x+b", opener=create)
    except OSError as error:
        raise _named(error, path) from None


def _named(error: OSError, path: PathLike, more: str = "") -> OSError:
    """The error with the path that the user knows, in place of the hidden file's or of none."""
    return OSError(error.errno, f"{error.strerror or error}{more}", os.fspath(path))


def _sync_folder(folder: Path) -> None:
    """Makes a renaming survive a power cut. Windows and some file systems cannot do it."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
