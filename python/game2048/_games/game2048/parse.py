"""Boards as people type and paste them, by the rules of docs/typed-boards.md."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from ..._common.files import decoded
from .typed import brackets, cells, lines

MAX_CHARACTERS = 100_000
MAX_SIDE = 16

_LOOK_ALIKES = str.maketrans(
    "\u2502\u2503\u2551\u2013\u2014\u2212\u00b7", "|||---.", "\ufeff\u200b"
)
# Colour codes, Markdown's bold, what Python prints around an array's numbers, and "> 2 <".
_NOISE = re.compile(
    r"\x1b\[[\d;]*m|\*\*|Out ?\[\d+\]:|\b(?:dtype|device)=[\w.:']+|\bshape=\([\d, ]*\)"
    r"|\b(?:np\.)?(?:u?int|float)\d+\(([\w.+]+)\)|\B> *(\d+) *<\B"
)


def parse_board(text: str | bytes) -> NDArray[np.int64]:
    """The tiles' values, as `(rows, columns)`, from a board as people type or paste it.

    Each row is a line, or stands in brackets, braces or parentheses. A flat list is a square
    board. Spaces, tabs, commas, semicolons or bars stand between cells, and an empty cell is `0`,
    `.`, `-`, `_`, `None`, `empty` or nothing. Titles, ruled lines, labels such as `Row 1:` and a
    Markdown table's header are skipped. An ambiguous text raises a `ValueError` that names the
    line, the cause and the fix.
    """
    text = decoded(text)
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a board's text must be at most {MAX_CHARACTERS:,} characters long")
    text = _plain(text)
    rows = brackets.read(text) or lines.read(text)
    height, width = len(rows), len(rows[0].cells)
    if not (2 <= height <= MAX_SIDE and 2 <= width <= MAX_SIDE):
        raise ValueError(
            f"line {rows[-1].number}: a board has 2 to {MAX_SIDE} rows and columns, got "
            f"{height}x{width}. Give one board, with each row on a line of its own."
        )
    return np.array([[cells.value(cell) for cell in row.cells] for row in rows], np.int64)


def _plain(text: str) -> str:
    # One character at a time, because normalizing a long run of accents takes quadratic time.
    forms = {ord(each): unicodedata.normalize("NFKC", each) for each in set(text)}
    text = text.translate({code: form for code, form in forms.items() if len(form) == 1})
    return _NOISE.sub(r"\1\2", "\n".join(text.translate(_LOOK_ALIKES).splitlines()))
