"""What the commands' parsers share."""

import argparse
import contextlib
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from .. import _core
from .._games.game2048.rules import Rules, checked_rules

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
RULES_FORMS = (
    f"a preset ({', '.join(_core.presets())}), fields such as four_probability=0.5, "
    "or both, as in chain,four_probability=0.5"
)


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def _get_help_string(self, action: argparse.Action) -> str | None:
        shown = action.default not in (None, argparse.SUPPRESS) and action.default is not False
        return f"{action.help} The default is %(default)s." if shown else action.help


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


def refusal(wanted: str, text: str) -> argparse.ArgumentTypeError:
    return argparse.ArgumentTypeError(f"It must be {wanted}, but you gave {text!r}.")


def whole(low: int, high: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        with contextlib.suppress(ValueError):
            if low <= int(text) <= high:
                return int(text)
        raise refusal(f"a whole number from {low} to {high}", text)

    return integer


seed = whole(0, 2**64 - 1)


def positive(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise refusal("a positive number", text)


def size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d+)(?:[xX](\d+))?", text)
    if not sides:
        raise refusal("one side, such as 4, or rows and columns, such as 3x5", text)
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
                raise refusal(RULES_FORMS, text)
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
        raise ValueError(f"{field} must be a number, true, false or none, not {text!r}.") from None


def add_size(add: Callable[..., Any], default: str = "4") -> None:
    add(
        "--size", type=size, help=f"Set the board size, such as 4 or 3x5. The default is {default}."
    )


def add_rules(add: Callable[..., Any], default: str = "classic") -> None:
    add(
        "--rules",
        type=rules,
        help=f"Set the rules of 2048: {RULES_FORMS}. The default is {default}.",
    )


def add_outputs(add: Callable[..., Any], plotted: str | None = None) -> None:
    if plotted:
        add(
            "--plot",
            type=Path,
            metavar="PICTURE",
            help=f"Plot {plotted} to this .png, .svg, .pdf or .jpg file.",
        )
    add("--json", dest="as_json", action="store_true", help="Print the result as JSON.")


def flag(name: str) -> str:
    """An argument's name as the user types it."""
    return "--" + name.replace("_", "-")


def given(**arguments: Any) -> dict[str, Any]:
    """Those of the arguments that the user gave."""
    return {name: value for name, value in arguments.items() if value is not None}
