"""The `options` of `reset`."""

import difflib
from collections.abc import Mapping
from typing import Any

# Known to some game, and so never another library's.
NOT_FOR_ALL = {"streak": "these rules keep no streak"} | dict.fromkeys(
    ("exponents", "four_probability", "target"), "this game has none"
)
# Near in meaning, though not in spelling.
SYNONYMS = {"start_board": "board", "start_boards": "board", "mask": "reset_mask"}


def known_options(options: Mapping[str, Any], known: tuple[str, ...]) -> dict[str, Any]:
    """The options that are ours. Libraries pass their own, so only near misses are refused."""
    if not isinstance(options, Mapping):
        raise TypeError(f"options must be a dict or None, got {type(options).__name__}")
    for key in options:
        if key in NOT_FOR_ALL and key not in known:
            raise ValueError(f"the option {key!r} does not apply: {NOT_FOR_ALL[key]}")
        if isinstance(key, str) and key not in known:
            spelling = SYNONYMS.get(key, key.lower())
            for meant in difflib.get_close_matches(spelling, known, n=1, cutoff=0.8):
                raise ValueError(f"unknown option {key!r}: did you mean {meant!r}?")

    ours = {key: options[key] for key in known if options.get(key) is not None}
    if "board" in ours and "exponents" in ours:
        raise ValueError("options must hold 'board' or 'exponents', not both")
    positions = [key for key in ("board", "exponents") if key in known]
    for key in ("score", "streak"):
        if key in ours and not ours.keys() & positions:
            wanted = " or ".join(map(repr, positions))
            raise ValueError(f"the option {key!r} needs a {wanted} to go with it")
    return ours
