"""A position from a file or standard input: a typed board, or a saved game."""

import json
import sys

import numpy as np
from numpy.typing import NDArray

from .._common.files import decoded, read_limited, read_text
from .._games.game2048.envs import Game2048
from .._games.game2048.parse import parse_board
from .._games.game2048.rules import Rules, spelled


def read(source: str, rules: Rules | None) -> Game2048 | NDArray[np.int64]:
    """`-` is standard input. A save must have these `rules`, if any are given."""
    if source == "-" and sys.stdin is None:
        raise ValueError("standard input is closed: name a file")
    if source == "-" and sys.stdin.isatty():
        end = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
        print(f"Type or paste the board, and end with {end}:", file=sys.stderr)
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
        is_save = (unquoted := text.strip().strip("'\"`")).startswith("{")
        if not is_save:
            return parse_board(text)
        check_rules(game := Game2048.from_json(unquoted), rules)
        return game
    except ValueError as error:
        raise ValueError(f"{'standard input' if source == '-' else source}: {error}") from None


def check_rules(game: Game2048, rules: Rules | None) -> None:
    if rules and rules != game._rule_set:
        raise ValueError(
            f"--rules {spelled(rules)} does not fit the game, which has {spelled(game._rule_set)}"
        )
