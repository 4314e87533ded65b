"""What a cell may be, and how cells make rows and a grid."""

import collections
import csv
import itertools
import math
import re
from decimal import Decimal
from typing import NamedTuple

_TILES = {2**exponent for exponent in range(1, 63)}
_EMPTY = re.compile(r"0(?:[.,]0*)?(?:e\+?0+)?|\.|--?|_+|none|null|nan|empty", re.IGNORECASE)
_WHOLE = re.compile(r"([1-9]\d{0,18}|[1-9]\d{0,2}(?:[,.']\d{3}){1,6})(?:[.,]0*)?", re.ASCII)
_SCIENTIFIC = re.compile(r"\d(?:\.\d*)?[eE]\+?\d\d?", re.ASCII)
_POWER = re.compile(r"2\^(\d\d?)", re.ASCII)
LETTER = re.compile(r"[^\W\d_]")


class Line(NamedTuple):
    """A line of the text, or the inside of a pair of brackets. A blank cell is `""`."""

    number: int
    text: str
    cells: list[str]

    @property
    def slips(self) -> list[str]:
        """What is neither a tile nor an empty cell."""
        return [cell for cell in self.cells if value(cell) is None]

    @property
    def is_title(self) -> bool:
        """Whether this is a line such as "Move 12" or "2048"."""
        return len(self.cells) == 1 or any(map(LETTER.search, self.slips))


def split(text: str) -> list[str]:
    separator = next((each for each in "|;\t," if each in text), None)
    if separator is None:
        return text.split()
    [fields] = csv.reader([text.replace("\0", "?")], delimiter=separator, skipinitialspace=True)
    return [cell for field in fields for cell in field.split() or [""]]


def split_lines(text: str) -> list[Line]:
    return [Line(number, line, split(line)) for number, line in enumerate(text.split("\n"), 1)]


def value(cell: str) -> int | None:
    """A tile's value, 0 for an empty cell, and `None` for anything else."""
    cell = cell.strip("_")
    if not cell or _EMPTY.fullmatch(cell):
        return 0
    number: int | Decimal = 0
    if found := _WHOLE.fullmatch(cell):
        number = int(re.sub(r"\D", "", found[1]))
    elif found := _POWER.fullmatch(cell):
        number = 2 ** int(found[1])
    elif _SCIENTIFIC.fullmatch(cell):
        number = Decimal(cell)
    return int(number) if number in _TILES else None


def is_written(cell: str) -> bool:
    """Whether this is a tile, or a mark such as 0 for an empty cell."""
    return bool(cell) and value(cell) is not None


def count_written(lines: list[Line]) -> int:
    return sum(is_written(cell) for line in lines for cell in line.cells)


def marks(rows: list[Line]) -> set[str]:
    """What these rows write in their empty cells."""
    return {cell for row in rows for cell in row.cells if _EMPTY.fullmatch(cell)}


def holds_cells(text: str, count: int) -> bool:
    """Whether a text has this many cells in a row. A pair such as "(4, 4)" is a shape."""
    words = re.findall(r"\(\d+, ?\d+\)|[^\s,;|()\[\]{}]+", text)
    runs = itertools.groupby(words, is_written)
    return any(written and len(list(run)) >= count for written, run in runs)


def is_square(rows: list[Line]) -> bool:
    return all(len(row.cells) == len(rows) for row in rows)


def grid(rows: list[Line]) -> list[Line]:
    """Checks that the rows are equally long and hold only cells. One row is a flat board."""
    if len(rows) == 1:
        rows = [Line(rows[0].number, "", cells) for cells in _folded(rows[0])]
    check_widths(rows)
    for row in rows:
        if row.slips:
            raise ValueError(no_tile(row))
    return rows


def _folded(row: Line) -> list[list[str]]:
    parts = [split(part) for part in re.split("[;/|]", " ".join(row.text.split()).strip(" ;/|"))]
    if len(parts) > 1 and all(len(part) > 1 for part in parts):
        return parts
    side = math.isqrt(len(row.cells))
    # Four cells are more often one row of a 4x4 board than a whole 2x2 one.
    if side > 2 and side**2 == len(row.cells):
        return [row.cells[at : at + side] for at in range(0, side**2, side)]
    return [row.cells]


def check_widths(rows: list[Line]) -> None:
    [(width, _)] = collections.Counter(len(row.cells) for row in rows).most_common(1)
    usual = next(row for row in rows if len(row.cells) == width)
    for row in rows:
        if len(row.cells) != width:
            # A stray mark counts as a cell. Stray digits are more likely a piece of "1,024".
            for each in (row, usual):
                if not all(map(str.isdigit, each.slips)):
                    raise ValueError(no_tile(each))
            raise ValueError(
                f"line {row.number} has {len(row.cells)} cells, and line {usual.number} has "
                f"{width}. Write every cell, with 0 for an empty one and no comma inside a number."
            )


def check_even_gaps(rows: list[Line], gaps: list[str]) -> None:
    """The same must stand between any two rows. `gaps[i]` comes before `rows[i + 1]`."""
    if len(set(gaps)) > 1:
        raise ValueError(second_board(rows[1 + gaps.index(max(gaps, key=len))]))


def second_board(line: Line) -> str:
    return (
        f"line {line.number} may begin a second board. "
        "Give only one, with nothing between its rows or columns."
    )


def no_tile(line: Line) -> str:
    slip, mistake = (line.slips or line.cells)[0], ""
    if re.fullmatch(r"[\da-f]|[1-6]\d", slip, re.IGNORECASE):
        mistake = ", not its exponent or the number of a row or column"
    elif re.fullmatch(r"(?:0x)?[\da-f]{4,}", slip, re.IGNORECASE) and len(line.cells) == 1:
        mistake = ", not its exponent in hexadecimal, and put spaces between cells"
    return (
        f"line {line.number}: {slip[:20]!r} is no tile. "
        f"Write a value such as 2, 4 or 8{mistake}. Write 0 for an empty cell."
    )
