"""What the commands' parsers share."""

import argparse
import math
import re
from collections.abc import Callable
from typing import Any, TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def _get_help_string(self, action: argparse.Action) -> str | None:
        shown = action.default not in (None, argparse.SUPPRESS) and action.default is not False
        return f"{action.help} (default: %(default)s)" if shown else action.help


def add_command(
    commands: Commands, name: str, run: Callable[..., None], summary: str, *examples: str
) -> Callable[..., Any]:
    """Adds a command that calls `run` with its arguments, and gives its `add_argument`."""
    epilog = "\n  game2048 ".join(["examples:", *examples]) if examples else None
    parser = commands.add_parser(
        name, help=summary, description=summary, epilog=epilog, formatter_class=_Formatter
    )
    parser.set_defaults(run=run)
    return parser.add_argument


def whole(low: int, high: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}, got {text}")
        return int(text)

    return integer


seed = whole(0, 2**64 - 1)


def positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a positive number, got {text}")


def size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d+)(?:[xX](\d+))?", text)
    if not sides:
        raise argparse.ArgumentTypeError(
            f"must be a side or rows x columns, as 4 or 3x5, got {text}"
        )
    return int(sides[1]), int(sides[2] or sides[1])


def given(**arguments: Any) -> dict[str, Any]:
    """Those of the arguments that the user gave."""
    return {name: value for name, value in arguments.items() if value is not None}
