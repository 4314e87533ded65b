"""`game2048 cache`."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from ..agents._expert import cache_folder
from . import options

OURS = re.compile(r"expert-v\d+")


def add_to(commands: options.Commands) -> None:
    add = options.add_command(
        commands,
        "cache",
        run,
        "Show or clear the files that the expert has computed.",
        "cache",
        "cache --clear",
    )
    add(
        "folder",
        nargs="?",
        metavar="FOLDER",
        help="Look in this folder. The default is GAME2048_CACHE, or else your cache folder.",
    )
    add("--clear", action="store_true", help="Delete the expert's files, and nothing else.")


def run(folder: str | None, clear: bool) -> None:
    cache = cache_folder(folder)
    versions = sorted(it for it in cache.glob("*") if OURS.fullmatch(it.name) and it.is_dir())
    if not versions:
        print(f"The expert has no files in {cache}.")
    for version in versions:
        sizes = list(_sizes(version))
        contents = f"{len(sizes):,} files, {sum(sizes) / 2**30:.2f} GiB"
        if clear:
            _delete(version)
        print(f"{'Deleted ' if clear else ''}{version}: {contents}")


def _sizes(version: Path) -> Iterator[int]:
    for each in version.iterdir():
        # A build that is running renames and removes files.
        with contextlib.suppress(FileNotFoundError):
            yield each.stat().st_size


def _delete(version: Path) -> None:
    import filelock

    try:
        with filelock.FileLock(version / "lock", blocking=False, fallback_to_soft=False):
            pass
    except filelock.Timeout:
        raise ValueError(f"Another process is building {version}. Stop it first.") from None
    except OSError:
        pass  # Some network file systems have no locks, so no build can be seen there.
    try:
        shutil.rmtree(version)
    except OSError as error:
        advice = "Windows keeps the files while a program has an Expert open"
        cause = f"{error.strerror}. {advice}" if os.name == "nt" else error.strerror
        raise OSError(error.errno, f"Could not delete all of {version}: {cause}.") from None
