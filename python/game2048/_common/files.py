"""What the stored formats share."""

import contextlib
import errno
import json
import os
import secrets
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .types import PathLike

MAX_SAVE_BYTES = 2**28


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
    """A file that takes `path`'s place, whole, unless the block raises."""
    with _beside(path) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
        file.close()
        os.replace(file.name, os.path.realpath(path))


@contextlib.contextmanager
def uninterrupted(work: str) -> Iterator[None]:
    """Puts Ctrl-C off until the block's end, unless it comes twice."""
    received: list[int] = []

    def put_off(number: int, _frame: object) -> None:
        if received:
            raise KeyboardInterrupt(f"gave up {work}")
        received.append(number)
        print(f"\nStill {work}. Press Ctrl-C again to give that up.", file=sys.stderr)

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] if is_main else []
    numbers = [each for each in numbers if signal.getsignal(each) is signal.default_int_handler]
    for each in numbers:
        signal.signal(each, put_off)
    try:
        yield
    finally:
        for each in numbers:
            signal.signal(each, signal.default_int_handler)
    if received:
        raise KeyboardInterrupt


def check_writable(path: PathLike) -> None:
    """Fails now as `replacing` would later, after long work."""
    with _beside(path):
        pass


@contextlib.contextmanager
def _beside(path: PathLike) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} is a device or a pipe, and cannot be replaced by a file")
    partial = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.partial")
    try:
        file = partial.open("xb")
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        with file:
            yield file
    finally:
        partial.unlink(missing_ok=True)
