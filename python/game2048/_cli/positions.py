"""A position from a file or standard input: a typed board, or a saved game."""

import json
import re
import sys

import numpy as np
from numpy.typing import NDArray

from .._common.console import say
from .._common.files import decoded, read_limited, read_text
from .._games.game2048.envs import Game2048
from .._games.game2048.parse import parse_board
from .._games.game2048.rules import Rules, spelled

# A board can be JSON too. A save is known by a key of its own, even if it was cut short.
_SAVE_KEY = re.compile(r'"format"\s*:\s*"game2048/|"grid"\s*:\s*\{')


def read(source: str, rules: Rules | None) -> Game2048 | NDArray[np.int64]:
    """`-` is standard input. A save must have these `rules`, if any are given."""
    if source == "-" and sys.stdin is None:
        raise ValueError("standard input is closed: name a file")
    if source == "-" and sys.stdin.isatty():
        end = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
        say(f"Type or paste the board, and end with {end}:")
    try:
        if source != "-":
            text = read_text(source)
        elif sys.stdin.isatty():
            text = decoded(sys.stdin.buffer.read())
        else:
            text = decoded(read_limited(sys.stdin.buffer))
        # A browser's console copies the original's save as a string, in quotes.
        if text.strip().startswith('"{\\"'):
            text = json.loads(text)
        if not _SAVE_KEY.search(text):
            return parse_board(text)
        check_rules(game := Game2048.from_json(text.strip().strip("'\"`")), rules)
        return game
    except ValueError as error:
        raise ValueError(f"{'standard input' if source == '-' else source}: {error}") from None


def check_rules(game: Game2048, rules: Rules | None) -> None:
    if rules and rules != game._rule_set:
        raise ValueError(
            f"--rules {spelled(rules)} does not fit the game, which has {spelled(game._rule_set)}"
        )
