"""The moves and the rule sets."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypeAlias

from ... import _core


class Action(IntEnum):
    """The four moves, in the original game's order."""

    UP = 0
    RIGHT = 1
    DOWN = 2
    LEFT = 3


@dataclass(frozen=True)
class Rules:
    """A rule set. The defaults are the `"classic"` preset.

    Attributes:
        start_tiles: The tiles on a new board: at least one, and fewer than it has cells.
        four_probability: How often a new tile is a 4 and not a 2.
        chain_merges: A tile just made merges again with the next one to arrive.
        combo: A merging move brings no new tile, until this many in a row bring a 4.
        half_points: A merge scores half the tile that it makes.
    """

    start_tiles: int = 2
    four_probability: float = 0.1
    chain_merges: bool = False
    combo: int | None = None
    half_points: bool = False

    def __post_init__(self) -> None:
        # The checked fields are plain numbers, even if NumPy's were given.
        vars(self).update(_core.check_rules(vars(self)))

    @classmethod
    def preset(cls, name: str) -> "Rules":
        """`"classic"`, `"coinflip"`, `"chain"` or `"combo"`. `dataclasses.replace` varies one."""
        if not isinstance(name, str):
            raise TypeError(f"name must be one of {_core.presets()}, got {name!r}")
        return cls(**_core.check_rules(name))


RulesLike: TypeAlias = str | Rules | Mapping[str, Any]
NativeRules: TypeAlias = str | dict[str, Any]


def native_rules(rules: RulesLike) -> NativeRules:
    """The forms that the engine reads: a preset's name, or a dict of fields."""
    if isinstance(rules, str):
        return rules
    if isinstance(rules, Rules):
        return vars(rules)
    return dict(rules) if isinstance(rules, Mapping) else rules


def checked_rules(rules: RulesLike) -> Rules:
    return Rules(**_core.check_rules(native_rules(rules)))


def spelled(rules: RulesLike) -> str:
    """A preset's name, or else the fields that are not classic, as `--rules` takes them."""
    rules = checked_rules(rules)
    for name in _core.presets():
        if rules == Rules.preset(name):
            return name
    changed = (item for item in vars(rules).items() if item not in vars(Rules()).items())
    return ",".join(f"{field}={value}".lower() for field, value in changed)
