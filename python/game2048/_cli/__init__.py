"""The command `game2048`."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Sequence

from .. import __version__
from .._common.console import say
from . import bench, caching, demo, evaluating, hinting, playing, serving, training, watching


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="game2048", description="A fast and exact 2048 environment for reinforcement learning."
    )
    parser.add_argument("--version", action="version", version=f"game2048 {__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    listed = demo, bench, training, evaluating, playing, watching, hinting, serving, caching
    for command in listed:
        command.add_to(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Piped on Windows, it has a code page that may lack the letters of a file's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = vars(_parser().parse_args(argv))
    try:
        arguments.pop("run")(**arguments)
        if sys.stdout:
            sys.stdout.flush()
    except OSError as error:
        if _is_broken_pipe(error):
            return 141  # Whoever read the output has enough.
        place = f"{error.filename}: " if error.filename else ""
        say(f"game2048: {place}{error.strerror or error}")
        return 1
    except (ValueError, ModuleNotFoundError) as error:
        say(f"game2048: {error}")
        return 1
    except KeyboardInterrupt as interruption:
        say(f"game2048: {str(interruption) or 'The command was interrupted.'}")
        return 130
    finally:
        _drop_unwritable_output()
    return 0


def _is_broken_pipe(error: OSError) -> bool:
    """Windows calls that an invalid argument."""
    is_invalid = error.args == (errno.EINVAL, os.strerror(errno.EINVAL)) and not error.filename
    return isinstance(error, BrokenPipeError) or (os.name == "nt" and is_invalid)


def _drop_unwritable_output() -> None:
    """Python would otherwise fail on it again at exit, and change the exit status to 120."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), stream.fileno())
