"""The `options` of `reset`."""

import difflib
from collections.abc import Mapping
from typing import Any

POSITION_OPTIONS = ("board", "exponents", "score")
# Near in meaning, though not in spelling.
SYNONYMS = {"start_board": "board", "start_boards": "board", "mask": "reset_mask"}


def known_options(options: Mapping[str, Any] | None, known: tuple[str, ...]) -> dict[str, Any]:
    """The options that are ours. Libraries pass their own, so only near misses are refused."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise TypeError(f"options must be a dict or None, got {type(options).__name__}")
    for key in options:
        if key == "streak":
            raise ValueError("the option 'streak' does not apply: these rules keep no streak")
        if isinstance(key, str) and key not in known:
            spelling = SYNONYMS.get(key, key.lower())
            for meant in difflib.get_close_matches(spelling, known, n=1, cutoff=0.8):
                raise ValueError(f"unknown option {key!r}: did you mean {meant!r}?")

    ours = {key: options[key] for key in known if options.get(key) is not None}
    if "board" in ours and "exponents" in ours:
        raise ValueError("options must hold 'board' or 'exponents', not both")
    if "score" in ours and "board" not in ours and "exponents" not in ours:
        raise ValueError("the option 'score' needs a 'board' or 'exponents' to go with it")
    return ours
