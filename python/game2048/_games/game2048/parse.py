"""Boards as people type and paste them."""

import collections
import csv
import itertools
import re
import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._common.files import decoded

MAX_CHARACTERS = 100_000
MAX_SIDE = 16

# Look-alikes that terminals and word processors put in.
_PLAIN = str.maketrans("\u2502\u2503\u2551\u2013\u2014\u2212\u00b7", "|||---.", "\ufeff\u200b")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_EMPTY = re.compile(r"[._-]|0(?:[.,]0*)?")
_NUMBER = re.compile(r"([1-9]\d{0,18}|[1-9]\d{0,2}(?:[,.']\d{3}){1,6})(?:[.,]0*)?", re.ASCII)
# A line of a drawn grid, unlike a row of dashes, has two strokes in a row.
_STROKES, _GRID_LINE = re.compile(r"[-=\u2500-\u257f]{2}"), re.compile(r"[-=+|: \u2500-\u257f]+")
_ARRAY_NOISE = re.compile(r"Out ?\[\d+\]:|\b(?:dtype|device)=[\w.:']+|\bshape=\([\d, ]*\)")


class _Row(NamedTuple):
    line: int
    cells: list[str]


def parse_board(text: str | bytes) -> NDArray[np.int64]:
    """The tiles' values, as `(rows, columns)`, from a board as people type or paste it.

    Spaces, tabs, commas, semicolons or bars stand between cells, and `0`, `.`, `-`, `_` or
    nothing for an empty one. A printed array and the `ansi` rendering work too, as do blank
    lines and lines of words above or below. Anything ambiguous raises a `ValueError` that names
    the line.
    """
    text = decoded(text)
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a board's text must be at most {MAX_CHARACTERS:,} characters long")
    text = unicodedata.normalize("NFKC", _COLOUR_CODE.sub("", text)).translate(_PLAIN)
    lines = text.splitlines()
    rows = _array_rows("\n".join(lines)) or _typed_rows(lines)
    if not rows:
        raise ValueError("there is no board in the text: write each row on a line of its own")
    _check_widths(rows)
    values = [[_tile(row.line, cell) for cell in row.cells] for row in rows]
    if not (2 <= len(rows) <= MAX_SIDE and 2 <= len(values[0]) <= MAX_SIDE):
        raise ValueError(
            f"line {rows[-1].line}: a board has 2 to {MAX_SIDE} rows and columns, each row on a "
            f"line of its own; got {len(rows)}x{len(values[0])}"
        )
    return np.array(values, np.int64)


def _array_rows(text: str) -> list[_Row]:
    """The innermost brackets, which may span lines or share one."""
    text = re.sub(r"\b(?:np\.)?u?int\d+\((\d+)\)", r"\1", _ARRAY_NOISE.sub("", text))
    rows: list[_Row] = []
    for found in re.finditer(r"\[([^\[\]]*)\]", text):
        cells = [cell.strip("'") for cell in _split(" ".join(found[1].split()).removesuffix(","))]
        if rows or (len(cells) > 1 and any(_value(cell) is not None for cell in cells)):
            rows.append(_Row(text.count("\n", 0, found.start()) + 1, cells))
    for number, line in enumerate(re.sub(r"\[[^\[\]]*\]", _line_ends, text).split("\n"), 1):
        if rows and len(re.findall(r"\d+", line)) > 1 and not re.search(r"[^\W\d_]", line):
            raise ValueError(f"line {number} has numbers outside the array's brackets")
    if rows and (second := re.search(r"\][\s,]*\][^\[]*\[", text)):
        number = text.count("\n", 0, second.end()) + 1
        raise ValueError(f"line {number} begins a second board: give only one")
    # An array that was cut short would pass for a smaller board.
    if rows and text.count("[") != text.count("]"):
        raise ValueError(f"line {rows[-1].line}: the array's brackets do not match")
    return rows


def _line_ends(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _typed_rows(lines: list[str]) -> list[_Row]:
    drawn = [_is_ruled(line, above) for above, line in itertools.pairwise(["", *lines])]
    rows = [_Row(n, _split(line)) for n, line in enumerate(lines, 1) if not drawn[n - 1]]
    rows = [row for row in rows if row.cells]
    inner = [index for index, row in enumerate(rows) if not _is_caption(row)]
    if not inner:
        return []
    captions, rows = rows[: inner[0]] + rows[inner[-1] + 1 :], rows[inner[0] : inner[-1] + 1]

    texts = [lines[row.line - 1].strip() for row in rows]
    if all(text.startswith("|") and text.endswith("|") for text in texts):
        if not any(drawn) and len(rows[0].cells) == len(rows) and not _has_marks(rows):
            raise ValueError(
                f"line {rows[0].line}: the outer bars may be a frame, or empty cells: "
                "write 0 in each empty cell"
            )
        rows = [_Row(row.line, row.cells[1:-1]) for row in rows]
    rows = _without_padding(rows)

    _check_captions(captions, rows)
    if len(rows) != len(rows[0].cells):
        _check_rectangle(lines, rows)
    return rows


def _is_ruled(line: str, above: str) -> bool:
    if not _GRID_LINE.fullmatch(line) or re.fullmatch(r" *-+( +-+)+ *", line):
        return False
    is_under_header = "|" in line and "|" in above and any(map(str.isalpha, above))
    return is_under_header or bool(_STROKES.search(line))


def _check_captions(captions: list[_Row], rows: list[_Row]) -> None:
    """Refuses a line that was left out, but could be a row with a slip or a remark in it."""
    width = len(rows[0].cells)
    for line, cells in captions:
        kinds = "".join("-" if not cell or _value(cell) is None else "T" for cell in cells)
        fits = len(cells) == width and not cells[0].endswith(":")
        is_like_a_row = "T" * width in kinds or (fits and 2 * kinds.count("T") >= width)
        if len(rows) != width:
            is_like_a_row |= "TT" in kinds or bool(re.fullmatch(r"[\d._-]+", cells[0]))
            is_like_a_row |= fits and len(rows) == width - 1
        if is_like_a_row:
            word = next((cell for cell in cells if _value(cell) is None), cells[0])
            raise ValueError(
                f"line {line}: {word[:20]!r} is no row of tiles, and the line may be meant as one: "
                "mend it, or take it out"
            )


def _check_rectangle(lines: list[str], rows: list[_Row]) -> None:
    """A board that is not square is rare, and more often one that was misread."""
    for number, text in enumerate(lines, 1):
        if re.fullmatch(rf"[-._]{{{len(rows[0].cells)}}}", text.strip()):
            raise ValueError(
                f"line {number} may be a row, or a ruled line: put spaces between cells"
            )
    if len(rows) == len(rows[0].cells) - 1 and all(row.cells[0] == "-" for row in rows):
        raise ValueError(
            f"line {rows[0].line}: '-' may be a bullet, or an empty cell: write 0 for one"
        )
    follows_blank = [not lines[row.line - 2].strip() for row in rows[1:]]
    if any(follows_blank) and not all(follows_blank):
        line = rows[1 + follows_blank.index(True)].line
        raise ValueError(
            f"line {line} may begin a second board: take out the blank line, or that board"
        )


def _split(line: str) -> list[str]:
    for separator in "|;\t,":
        if separator in line:
            fields = next(
                csv.reader([line.replace("\0", "?")], delimiter=separator, skipinitialspace=True)
            )
            return [cell for field in fields for cell in field.split() or [""]]
    return line.split()


def _is_caption(row: _Row) -> bool:
    """A title such as "Move 12" or "2048", and not a row."""
    return len(row.cells) == 1 or any(letter.isalpha() for letter in "".join(row.cells))


def _has_marks(rows: list[_Row]) -> bool:
    return any(_EMPTY.fullmatch(cell) for row in rows for cell in row.cells)


def _without_padding(rows: list[_Row]) -> list[_Row]:
    """A row or column with nothing in it is empty cells, or else a spreadsheet's margin."""
    filled = [row for row in rows if any(row.cells)] or rows
    _check_widths(filled)
    width = len(filled[0].cells)
    columns = [index for index in range(width) if any(row.cells[index] for row in filled)]
    if len(filled) == len(rows) and len(columns) == width:
        return rows
    is_square, has_marks = len(rows) == width, _has_marks(rows)
    if is_square and not has_marks:
        return rows
    trimmed = [_Row(row.line, [row.cells[index] for index in columns]) for row in filled]
    is_dense = all(all(row.cells) for row in trimmed)
    if is_dense and (len(trimmed) == len(columns) or (has_marks and not is_square)):
        return trimmed
    line = next((row.line for row in rows if not any(row.cells)), rows[0].line)
    raise ValueError(
        f"line {line}: a row or column with nothing in it may be empty cells, or a margin: "
        "write 0 in each empty cell"
    )


def _check_widths(rows: list[_Row]) -> None:
    [(width, _)] = collections.Counter(len(row.cells) for row in rows).most_common(1)
    usual = next(row for row in rows if len(row.cells) == width)
    for row in rows:
        if len(row.cells) != width:
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells, and line {usual.line} has {width}"
            )


def _value(cell: str) -> int | None:
    if not cell or _EMPTY.fullmatch(cell):
        return 0
    number = _NUMBER.fullmatch(cell)
    value = int(re.sub(r"\D", "", number[1])) if number else 0
    return value if 2 <= value <= 2**62 and value.bit_count() == 1 else None


def _tile(line: int, cell: str) -> int:
    if (value := _value(cell)) is None:
        is_short = cell.isdecimal() and len(cell) < 3
        hint = ", not its exponent and with no comma in it" if is_short else ""
        raise ValueError(
            f"line {line}: {cell[:20]!r} is no tile: write a value such as 2, 4 or 8{hint}, "
            "or 0 for an empty cell"
        )
    return value
