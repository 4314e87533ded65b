"""Rows in brackets, braces or parentheses, as programs print them."""

import re

from . import cells
from .cells import Line


def read(text: str) -> list[Line]:
    """No rows if most cells are outside brackets, as under the title "Board (4, 4)"."""
    readings = [(pair, *_cut_out_rows(text, pair)) for pair in ("[]", "{}", "()")]
    pair, rows, around = max(readings, key=lambda reading: cells.count_written(reading[1]))
    line_ends = ["\n" * row.text.count("\n") for row in rows] + [""]
    rest = cells.split_lines("".join(map("".join, zip(around, line_ends, strict=True))))
    outside = cells.count_written([line for line in rest if not line.is_title])
    is_shape = len(rows) == 1 and len(rows[0].cells) == 2
    if is_shape or cells.count_written(rows) <= outside:
        return []

    # An array that was cut short would pass for a smaller board.
    if any(text.count(each[0]) != text.count(each[1]) for each in ("[]", pair)):
        raise ValueError(
            f"line {rows[-1].number}: the array's brackets do not match. Copy the whole array."
        )
    _check_one_board(rows, around[1:-1], is_nested=bool(re.search(r"[\[{(]", around[0])))
    rows = cells.grid(rows)
    for number, words, _ in rest:
        is_numbers = len(re.findall(r"\d+", words)) > 1 and not cells.LETTER.search(words)
        if is_numbers or cells.holds_cells(words, max(len(rows[0].cells), 3)):
            raise ValueError(
                f"line {number} has numbers outside the array's brackets. "
                "Put them in brackets if they are a row, or take them out."
            )
    return rows


def _cut_out_rows(text: str, pair: str) -> tuple[list[Line], list[str]]:
    """The innermost brackets that are rows, and the text before, between and after them."""
    opening, closing = map(re.escape, pair)
    pieces = re.split(f"{opening}([^{opening}{closing}]*){closing}", text)
    rows, around, number = [], [[pieces[0]]], 1
    for at in range(1, len(pieces), 2):
        before, inside, after = pieces[at - 1 : at + 2]
        number += before.count("\n")
        unquoted = re.sub(r"""(['"])(.*?)\1""", _unquoted, " ".join(inside.split()))
        row = Line(number, inside, cells.split(unquoted.removesuffix(",")))
        if _is_row(row, before.strip(), after.strip()):
            rows.append(row)
            around.append([after])
        else:
            around[-1] += [pair[0], inside, pair[1], after]
        number += inside.count("\n")
    return rows, ["".join(each) for each in around]


def _unquoted(found: re.Match[str]) -> str:
    return found[2].replace(",", "").strip() or "."


def _is_row(row: Line, before: str, after: str) -> bool:
    """A row with slips in it counts, so that it is refused. "[INFO]" and "[3]" do not."""
    if "[" in row.text:
        return False
    if "," in (before, after):
        return True
    is_words = len(row.slips) == len(row.cells) and re.search(r"[^\W\d_]{2}|:", row.text)
    return not is_words and (len(row.cells) > 1 or len(row.text) > 3)


def _check_one_board(rows: list[Line], gaps: list[str], is_nested: bool) -> None:
    # Comments, rows' numbers, commas and one line break part nothing.
    gaps = [re.sub(r"(?:#|//).*|[\d,; \t]", "", gap).replace("\n", "", 1) for gap in gaps]
    has_words = any(cells.LETTER.search(gap.rpartition("\n")[0]) for gap in gaps)
    if has_words or not cells.is_square(rows) or any("]" in gap or "}" in gap for gap in gaps):
        cells.check_even_gaps(rows, gaps)
    # Flat lists of 16 that stand alone, or have words between them, are positions of a 4x4 game.
    between = re.sub(r"(?i)row|array|tensor", "", "".join(gaps))
    are_apart = bool(gaps) and (not is_nested or re.search(r"[\w>]", between))
    if len(rows[0].cells) == 16 != len(rows) and are_apart:
        raise ValueError(cells.second_board(rows[1]))
