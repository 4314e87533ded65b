"""Rows as lines, as people type them and as spreadsheets and Markdown write them.

Where something could be either cells or decoration, a square board settles the doubt, and any
other board is refused.
"""

import itertools
import re

from . import cells
from .cells import Line

_LABEL = re.compile(r"[-* \t]*row ?(\d{1,2}) ?[:=]\s*", re.IGNORECASE)
_STROKES = re.compile(r"[-=_+|: \u2500-\u257f]+")


def read(text: str) -> list[Line]:
    lines = cells.split_lines(text)
    if not _with_tiles(lines):
        lines = _without_labels(lines)
    marks = cells.marks(_with_tiles(lines))
    ruled = _ruled(lines, marks)
    header = _markdown_header(lines, marks)
    skipped = {line.number for line in ruled + header}
    rows, titles = _rows_and_titles([r for r in lines if r.cells and r.number not in skipped])

    rows = _without_frame(rows, is_drawn=bool(skipped))
    if header and not any(header[0].cells) and _lacks_its_top_row(rows):
        rows.insert(0, header[0]._replace(cells=[""] * len(rows[0].cells)))
    is_table = len(header) == 2 and not marks
    rows = cells.grid(rows if is_table else _without_margins(rows))
    _check_titles(titles, rows)
    if rows[0].number < rows[-1].number and not cells.is_square(rows):
        ruled += [row for row in rows if _has_other_strokes(row, marks)]
        _check_no_doubtful_row([line for line in ruled if line not in header], rows)
        _check_one_board(lines, rows)
    return rows


def _with_tiles(lines: list[Line]) -> list[Line]:
    return [line for line in lines if any(map(cells.value, line.cells)) and not line.is_title]


def _without_labels(lines: list[Line]) -> list[Line]:
    """Takes "Row 1:" and so on off the rows, which they must count from the top."""
    rows, due = {}, (0, 1)
    for line in lines:
        if label := _LABEL.match(line.text):
            if (number := int(label[1])) not in due:
                raise ValueError(
                    f"line {line.number} has row {number} where row {due[-1]} is due. "
                    "Give one board, with all its rows from the top down."
                )
            rest, due = line.text[label.end() :], (number + 1, number + 1)
            rows[line.number] = Line(line.number, rest, cells.split(rest) or [""])
    if rows:
        cells.grid(list(rows.values()))  # None of them may pass for a title.
    return [rows.get(line.number, line) for line in lines]


def _ruled(lines: list[Line], marks: set[str]) -> list[Line]:
    """The lines of strokes, unless those are what the board has in its empty cells."""
    has_bars = any("|" in line.text for line in lines)
    is_padded = any(re.search(r"_\d|\d_", row.text) for row in _with_tiles(lines))

    def is_ruled(line: Line) -> bool:
        if is_padded and "_" in line.text:
            return len(line.cells) == 1 or (has_bars and "|" not in line.text)
        if set(line.cells) <= marks | {"", "-", "_"}:
            return False
        # Underscores are empty cells, except in a drawing such as |___|___|.
        return "_" not in line.text or len(line.cells) == 1 or (has_bars and "| " not in line.text)

    return [line for line in lines if _STROKES.fullmatch(line.text) and is_ruled(line)]


def _has_other_strokes(row: Line, marks: set[str]) -> bool:
    """Whether this is a row such as "- - - -", in a board that marks empty cells differently."""
    return bool(marks) and set(row.cells) <= {"-", "_"} - marks


def _markdown_header(lines: list[Line], marks: set[str]) -> list[Line]:
    """A table's header and the line under it, or that line alone under a top row of cells."""
    table = [line for line in lines if "|" in line.text]
    rules = [row for row in table[1:] if re.fullmatch(r"[-|: ]+", row.text) and "-" in row.text]
    if not rules or table[1:2] != rules[:1] or any("---" in line.text for line in rules[1:]):
        return []
    names = [cell for cell in table[0].cells if cell]
    is_count = any(names == [str(n) for n in range(first, first + len(names))] for first in (0, 1))
    is_words = table[0].is_title and table[0].text.count("|") == table[1].text.count("|")
    if is_count or (is_words and not cells.count_written(table[:1])):
        return table[:2]
    is_tighter = "| " in table[0].text and "| " not in table[1].text
    return rules[:1] if is_words or is_tighter or (marks and not marks & {*table[1].cells}) else []


def _lacks_its_top_row(rows: list[Line]) -> bool:
    """Whether a table's blank header is a row of blank cells, which makes the board square."""
    has_blanks = len(rows) == 1 or not all(all(row.cells) for row in rows)
    return has_blanks and not cells.marks(rows) and len(rows) + 1 == len(rows[0].cells)


def _rows_and_titles(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    inner = [index for index, line in enumerate(lines) if not line.is_title]
    if not inner:
        is_grid = cells.is_square(lines) and cells.count_written(lines) > 0
        for line in lines:
            is_hexadecimal = re.fullmatch(r"(?:0x|[\da-f\s,])+", line.text, re.IGNORECASE)
            is_mostly_cells = cells.count_written([line]) > len(line.slips)
            if line.slips and (is_grid or is_hexadecimal or is_mostly_cells):
                raise ValueError(cells.no_tile(line))
        raise ValueError("there is no board in the text. Write one row a line, such as: 2 0 0 4")
    rows = lines[inner[0] : inner[-1] + 1]
    for row in rows:
        if row.is_title and len(row.cells) == len(rows[0].cells):
            raise ValueError(f"{cells.no_tile(row)} If the line parts two boards, give only one.")
        if row.is_title and cells.count_written([row]) < 2:
            raise ValueError(
                f"{cells.second_board(row)} If it is a row, write a value in each cell."
            )
    return rows, lines[: inner[0]] + lines[inner[-1] + 1 :]


def _without_frame(rows: list[Line], is_drawn: bool) -> list[Line]:
    if not all(re.fullmatch(r"\|.*\|", row.text.strip()) for row in rows):
        return rows
    if cells.is_square(rows) and not is_drawn and not cells.marks(rows):
        raise ValueError(
            f"line {rows[0].number}: the outer bars may be a frame, or empty cells. "
            "Write 0 in each empty cell."
        )
    return [row._replace(cells=row.cells[1:-1]) for row in rows]


def _without_margins(rows: list[Line]) -> list[Line]:
    """A row or column with nothing in it is empty cells, or else a spreadsheet's margin."""
    filled = [row for row in rows if any(row.cells)] or rows
    cells.check_widths(filled)
    height, width = len(rows), len(filled[0].cells)
    columns = [index for index in range(width) if any(row.cells[index] for row in filled)]
    has_marks = bool(cells.marks(rows))
    if (len(filled), len(columns)) == (height, width) or (height == width and not has_marks):
        return rows

    trimmed = [row._replace(cells=[row.cells[index] for index in columns]) for row in filled]
    if columns and all(all(row.cells) for row in trimmed):
        spanned = sum(filled[0].number <= row.number <= filled[-1].number for row in rows)
        is_one_block = (spanned, columns[-1] - columns[0] + 1) == (len(filled), len(columns))
        if has_marks and (cells.is_square(trimmed) or (is_one_block and height != width)):
            return trimmed
        # A smaller block of tiles could be a corner of a 4x4 board.
        if is_one_block and len(trimmed) >= 4 and cells.is_square(trimmed):
            return trimmed
    are_inner_columns = len(filled) == height and {0, width - 1} <= set(columns)
    are_two_squares = width == 2 * height + 1 and height not in columns
    if are_inner_columns and not has_marks and not are_two_squares:
        return rows
    number = next((row.number for row in rows if not any(row.cells)), rows[0].number)
    raise ValueError(
        f"line {number}: a row or column with nothing in it may be empty cells, or a margin. "
        "Take out any margin, and write 0 in each empty cell."
    )


def _check_titles(titles: list[Line], rows: list[Line]) -> None:
    """Refuses a title that could be a row with a slip or a remark in it."""
    width, is_square = len(rows[0].cells), cells.is_square(rows)
    for title in titles:
        fits = len(title.cells) == width and not title.cells[0].endswith(":")
        may_be_a_row = cells.holds_cells(title.text, width if is_square else 2)
        may_be_a_row |= fits and 2 * cells.count_written([title]) >= width
        if not is_square:
            may_be_a_row |= bool(re.fullmatch(r"[\d._-]+", title.cells[0]))
            fits |= len(title.cells) == width + 2 and not (title.cells[0] or title.cells[-1])
            may_be_a_row |= fits and (len(rows) == width - 1 or len(set(title.cells)) == 1)
        if may_be_a_row:
            cause = cells.no_tile(title) if title.slips else f"line {title.number} has one cell."
            raise ValueError(f"{cause} If the line is a title and not a row, take it out.")


def _check_no_doubtful_row(ruled: list[Line], rows: list[Line]) -> None:
    width = len(rows[0].cells)
    for line in ruled:
        is_run = line.text.strip() in ("-" * width, "_" * width)
        if is_run or (cells.count_written([line]) == width and "|-" not in line.text):
            raise ValueError(
                f"line {line.number} may be a row, or a ruled line. "
                "Write 0 in each of its cells, or take it out."
            )
    has_bullets = len(rows) == width - 1 and all(row.cells[0] == "-" for row in rows)
    if has_bullets or rows[0].text.rstrip(",;\t") == "2048":
        raise ValueError(
            f"line {rows[0].number}: {rows[0].cells[0]!r} may be a cell, or a bullet or a title. "
            "Take it out if it is no cell, or else write 0 in each empty cell."
        )


def _check_one_board(lines: list[Line], rows: list[Line]) -> None:
    gaps = [
        "".join("-" if line.cells else " " for line in lines[above.number : below.number - 1])
        for above, below in itertools.pairwise(rows)
    ]
    # Markdown rules off the top row alone.
    first = int(gaps[0].strip() == "-" and "|" in rows[0].text)
    cells.check_even_gaps(rows[first:], gaps[first:])
    longest = max(len(cell) for row in rows for cell in row.cells)
    if len(rows[0].cells) == 2 * len(rows) and all(_is_halved(row, longest) for row in rows):
        raise ValueError(cells.second_board(rows[0]))


def _is_halved(row: Line, longest: int) -> bool:
    """Whether a row's middle has another separator, or more space than aligning cells takes."""
    gaps = re.findall(r"[\s,;|]+", row.text.strip(" \t,;|"))
    if len(gaps) != len(row.cells) - 1:
        return False
    middle = gaps.pop(len(gaps) // 2)
    is_wider = len(middle) >= max(map(len, gaps)) + longest
    return is_wider or middle.strip(" ") not in {gap.strip(" ") for gap in gaps}
