"""What the commands' parsers share."""

import argparse
import math
import re
from collections.abc import Callable
from typing import Any, TypeAlias

from .. import _core
from .._games.game2048.rules import Rules, checked_rules

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
RULES_FORMS = f"{', '.join(_core.presets())}, or with fields, as chain,four_probability=0.5"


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


def rules(text: str) -> Rules:
    """A preset, some fields, or a preset and the fields that differ from it."""
    fields: dict[str, Any] = {}
    try:
        for index, part in enumerate(text.lower().split(",")):
            field, equals, value = (each.strip() for each in part.partition("="))
            if equals:
                fields[field.replace("-", "_")] = _field_value(field, value)
            elif index == 0 and field in _core.presets():
                fields = vars(Rules.preset(field)).copy()
            else:
                raise ValueError(f"must be {RULES_FORMS}, got {text!r}")
        return checked_rules(fields)
    except (ValueError, TypeError) as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _field_value(field: str, text: str) -> object:
    words = {"true": True, "false": False, "none": None}
    if text in words:
        return words[text]
    try:
        return int(text) if text.lstrip("-").isdecimal() else float(text)
    except ValueError:
        raise ValueError(f"{field} must be a number, true, false or none, got {text!r}") from None


def add_rules(add: Callable[..., Any], default: str = "classic") -> None:
    add("--rules", type=rules, help=f"{RULES_FORMS} (default: {default})")


def given(**arguments: Any) -> dict[str, Any]:
    """Those of the arguments that the user gave."""
    return {name: value for name, value in arguments.items() if value is not None}
