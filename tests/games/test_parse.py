"""`parse_board` and `game2048 hint`: the clean board's result, or a message that names the line."""

import io
import json
import re

import numpy as np
import pytest
from helpers import DATA, DEAD, random_positions, started, values_of
from hypothesis import given, settings
from hypothesis import strategies as st

from game2048 import parse_board
from game2048._cli import main
from game2048._views import text as terminal
from game2048._views.palette import Snapshot

BOARD = [[2, 0, 0, 4], [0, 0, 0, 0], [0, 1024, 8, 0], [16, 2, 0, 0]]


def typed(between=" ", empty="0", before="", after="", board=BOARD):
    rows = (between.join(str(value or empty) for value in row) for row in board)
    return "".join(f"{before}{row}{after}\n" for row in rows)


@pytest.mark.parametrize("between", [" ", "   ", "\t", ",", ", ", ";", "|", " | ", "\u00a0"])
@pytest.mark.parametrize("empty", ["0", ".", "-", "_", "\u2013", "__", "--", "None", "empty"])
def test_separators_and_empty_cells(between, empty):
    assert parse_board(typed(between, empty)).tolist() == BOARD


def markdown(header, board=BOARD, empty=".", rule="---"):
    lines = ["|".join(header), "|".join([rule] * len(board[0]))]
    return "".join(f"|{line}|\n" for line in lines) + typed(" | ", empty, "| ", " |", board)


def savetxt(board, **arguments):
    np.savetxt(file := io.StringIO(), board, **arguments)
    return file.getvalue()


def labelled(text, label="Row {}: ", first=1):
    return "".join(label.format(n) + row for n, row in enumerate(text.splitlines(True), first))


def underscored(board, width=6):
    padded = [[f"{value or '':_>{width}}" for value in row] for row in board]
    return typed("|", before="|", after="|", board=padded)


FORMS = [
    labelled(typed(), "- **row {}:** ", first=0),
    typed() + "Row 1: 2 + 2 = 4",
    " ______" * 4 + "\n" + underscored(BOARD),
    typed(",").replace("16", ">16<"),
    str(BOARD).replace("16", "> 16 <"),
    *(typed(between, "") for between in (",", ";", "\t", "|")),
    typed("|", " ", "|", "|"),
    typed(" | ", ".", "| ", " |").replace("\n", "\n|---|---|---|---|\n", 1),
    typed(",", after=","),
    typed(",", before=",", after=",,"),
    typed('","', before='"', after='"'),
    typed(before="\t"),
    typed(";").replace("1024", "1.024").replace("16", "16,0"),
    "My game,,,\n,,,\n" + typed(",") + ",,,\n",
    "sep=;\n" + typed(";"),
    "A B C D\n" + typed(),
    "2048\n====\n\n" + typed() + "\nScore: 9000\n",
    "```\n" + typed() + "```",
    "\ufeff" + typed().replace("\n", "\r\n\r\n"),
    typed().replace("\n", "\r"),
    *(
        ("Spiel f\u00fcr heute\r\n" + typed()).encode(code)
        for code in ("utf-8-sig", "utf-16", "utf-16-be")
    ),
    "|a|b|c|d|\n|-|-|-|-|\n" + typed("|", "0", "|", "|"),
    "[[2,,,4],[0,,,0],[,1024,8,0],[16,2,,0,]]",
    str(BOARD),
    json.dumps(BOARD, indent=2),
    "board = " + str([list(row) for row in np.array(BOARD)]),
    str(np.array(BOARD, float)),
    "Out[12]: " + repr(np.array(BOARD, np.uint16)),
    typed().replace("\n", " "),
    typed().strip().replace("\n", " / "),
    "[" + typed().strip().replace("\n", "; ") + "]",
    repr(np.array(BOARD, float).ravel()),
    str(tuple(np.ravel(BOARD).tolist())),
    str([tuple(row) for row in BOARD]),
    str(tuple(map(tuple, BOARD))),
    "int board[4][4] = {\n" + typed(", ", "0", "{", "},") + "};",
    str([[str(value or " ") for value in row] for row in BOARD]),
    str([[value or None for value in row] for row in BOARD]),
    json.dumps({"board": [[value or None for value in row] for row in BOARD]}),
    json.dumps({"board": BOARD, "score": 64}, indent=2),
    json.dumps({"info": {"score": 4}, "board": BOARD, "legal": ["up", "left"]}),
    "[INFO] Board (4, 4):\n" + typed(", ", "0", "[", "],  # a row"),
    "Board (4, 4):\n" + typed(),
    typed().replace("1024", "2^10").replace("16", "**16**"),
    savetxt(BOARD, header="my game"),
    savetxt(BOARD, delimiter=","),
    " ___ ___ ___ ___\n" + typed("|", " ", "|", "|\n|___|___|___|___|"),
    "|2|0|0|4|\n|-|-|-|-|\n" + typed("|", "0", "|", "|", BOARD[1:]),
    *(markdown(header, rule=rule) for header in ("    ", "0123", "1234") for rule in ("-", ":-:")),
]
SAMPLES = list(map(json.loads, (DATA / "typed-boards.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("text", FORMS, ids=range(len(FORMS)))
def test_boards_as_people_save_them(text):
    board = parse_board(text)
    assert (board.dtype, board.tolist()) == (np.int64, BOARD)


@pytest.mark.parametrize("sample", SAMPLES)
def test_sample_pastes(sample):
    if sample["board"] is None:
        with pytest.raises(ValueError, match="line 6 may begin a second board"):
            parse_board(sample["text"])
    else:
        assert parse_board(sample["text"]).tolist() == sample["board"]


@pytest.mark.parametrize(
    ("text", "board"),
    [
        ("128,,,,,2048\n512,,,,,1024", [[128, 0, 0, 0, 0, 2048], [512, 0, 0, 0, 0, 1024]]),
        (",,,\n,2,4,\n,4,2,\n,,,", [[0] * 4, [0, 2, 4, 0], [0, 4, 2, 0], [0] * 4]),
        ("| | | |\n|---|---|---|\n|2| | |\n| | |4|", [[0, 0, 0], [2, 0, 0], [0, 0, 4]]),
        (typed(",", after=",", board=DEAD), DEAD),
        ("| 2 | 4 |\n|-|-|\n| 4 | 2 |", [[2, 4], [4, 2]]),
        ("| __ | __ |\n| 2 | 4 |", [[0, 0], [2, 4]]),
        ("Board (2, 2):\n,\n,8", [[0, 0], [0, 8]]),
        ("| - | - |\n|-|-|\n| 2 | 4 |", [[0, 0], [2, 4]]),
        ("__ __\n2 4", [[0, 0], [2, 4]]),
        ("|___|___|\n|__2|4__|\n|_8_|__2|", [[0, 0], [2, 4], [8, 2]]),
    ],
)
def test_blank_rows_and_columns(text, board):
    assert parse_board(text).tolist() == board


@pytest.mark.parametrize("rows", range(2, 17))
def test_grids_json_and_markdown_of_every_size(rows):
    rng = np.random.default_rng(rows)
    for columns in range(2, 17):
        is_taken = rng.random((rows, columns)) < rng.choice([0.1, 0.6, 1])
        board = (2 ** rng.integers(1, 18, (rows, columns)) * is_taken).tolist()
        forms = [typed(empty=".", board=board), json.dumps({"board": board, "score": 16})]
        forms += [savetxt(board, fmt="%6d"), markdown(" " * columns, board)]
        forms += [markdown("abcdefghijklmnop"[:columns], board, empty="")]
        for text in forms:
            assert parse_board(text).tolist() == board


@pytest.mark.parametrize("size", [2, (2, 4), 3, 4], ids=str)
@pytest.mark.parametrize("between", ["left\n", "\nAfter the move:\n", "\n", "-----\n"])
@pytest.mark.parametrize(
    "write",
    [
        lambda board: typed(board=board),
        lambda board: typed(", ", "0", "[", "]", board),
        lambda board: typed(", ", "0", "(", "),", board),
        lambda board: f"{board}\n",
        lambda board: markdown(" " * len(board[0]), board),
    ],
)
def test_two_boards_are_not_one(write, between, size):
    if size == (2, 4) and not between.strip("-\n"):
        size = (3, 4)  # Two 2x4 boards with no words between them are one 4x4 board.
    before, after = values_of(random_positions(2, size)).tolist()
    with pytest.raises(ValueError, match=r"^line \d+"):
        parse_board(write(before) + between + write(after))


@pytest.mark.parametrize("size", [2, (2, 5), (4, 2), 4, (7, 3), 16], ids=str)
def test_what_we_print_reads_back(size):
    for exponents in random_positions(20, size, highest=3):
        exponents[0, :2] = 1
        board = values_of(exponents)
        forms = [str(board), repr(board), started(board, render_mode="ansi").render()]
        forms += [terminal.draw(Snapshot("2048", exponents, 0), 200, lines) for lines in (0, 100)]
        for text in forms:
            assert (parse_board(text) == board).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (typed().replace("1024", "1000"), "line 3: '1000' is no tile"),
        (typed().replace("8", "3"), "line 3: '3' .* not its exponent"),
        (typed().replace("8", "-8"), "line 3: '-8'"),
        (typed().replace("8", "8.5"), "line 3: '8.5'"),
        (typed().replace("16", str(2**63)), "line 4"),
        (typed().replace("2 0 0 4", "2 O 0 4"), "line 1: 'O'"),
        (typed().replace("16 2", "l6 2"), "line 4: 'l6'"),
        (typed().replace("2 0 0 4", "2004"), "line 1"),
        (typed().replace("2 0 0 4", "2 0 4"), "line 1 has 3 cells, and line 2 has 4"),
        (typed().replace("0 0 0 0", "----"), "line 2 may be a row"),
        (typed().replace("0 0 0 0", "oops"), "line 2"),
        (typed(",").replace("0,0,0,0", ",,,"), "line 2: .* write 0"),
        (typed(",", "") + ",,,\n", "line 2: .* write 0"),
        ("|2|4|\n" * 4, "line 1: the outer bars"),
        (typed() + "\nAnother\n" + typed(), "line 6"),
        ("2 0 0 4", "line 1: .* got 1x4"),
        ("2 0\n" * 17, "line 17: .* got 17x2"),
        (str(np.array(BOARD)).rsplit("\n", 1)[0], "line 3: the array's brackets"),
        ("[2 0]\n[0 2]\n4 4", "line 3"),
        ("Board: " + typed(), "line 1"),
        (typed().rstrip() + " # new", "line 4"),
        (typed().replace("16 2 0 0", "2..."), "line 4"),
        ("2 4 8 16\n4 2 4 2\n2 x x x\n2 x x x", "line 3"),
        (typed().replace("0 0 0 0", "-- -- -- --"), "line 2"),
        ("2 4 8 16\n4 2 4 2\nx x x x\nx x x x", "line 3: 'x'"),
        ("My game,,,\n,,,\n,,,\n,512,1024,\n,,,\n,8,512,", "line 2: .* margin"),
        ("My game,,,\n,,,\n,,,\n,,,\n2,4,,\n4,2,,", "line 2: .* margin"),
        ("2,4,\n4,2,", "line 1: .* margin"),
        ("2048,,,\n" + typed(","), "line 1: '2048' .* title"),
        ("0120\n00a0\n0000\n1b00", "line 1: .* hexadecimal"),
        ("0x0123456789abcdef", "line 1: .* hexadecimal"),
        ("0 0 a 0\n0 b 0 0\n0 0 c 0\nd 0 0 0", "line 1: 'a' .* not its exponent"),
        (savetxt([[2, 16384], [0, 0]], fmt="%.3e"), "line 1: '1.638e.04'"),
        ("2 0 | 0 2\n0 4 | 0 4", "line 1 may begin a second board"),
        ("2 0    0 2\n0 4    0 4", "line 1 may begin a second board"),
        ("[2, 0] -> [0, 2]\n[0, 4] -> [0, 4]", "line 1 may begin a second board"),
        (f"{[2] * 16}\nleft\n{[4] * 16}", "line 3 may begin a second board"),
        (f"{[2] * 16}\n{[4] * 16}", "line 2 may begin a second board"),
        (typed() + "- - - -\n" + typed(), "line 5 may be a row, or a ruled line"),
        ("_ _ _ _\n" + typed(empty="."), "line 1 may be a row, or a ruled line"),
        (f"{BOARD}\n{typed()}".replace("16 2 0 0", ""), "line 2 has numbers outside"),
        ("[2, 2], [4, 4]" + "]" * 99_000, "line 1: the array's brackets"),
        ("[[x, x], [2, 0], [0, 2]]", "line 1: 'x'"),
        ("[2004]\n[0 0 2 2]\n[0 0 2 2]", "line 1 has 1 cells"),
        (typed(before="- "), "line 1: .* bullet"),
        (typed() + "\n" + typed(), "line 6 may begin a second board"),
        (f"{BOARD}\n{BOARD}", "line 2 may begin a second board"),
        (labelled(typed().replace("8", "x")), "line 3: 'x'"),
        (labelled(typed().replace("16 2 0 0", "empty")), "line 4 has 1 cells"),
        (typed("|", "0", "|", "|").replace("2|0|0|4", "2|x|4|x"), "line 1: 'x'"),
        (labelled(typed()) * 2, "line 5 has row 1 where row 5 is due"),
        (labelled(typed(), first=2), "line 1 has row 2 where row 1 is due"),
        (typed(" | ").replace("1024", "* 1024 *"), r"line 3: '\*' is no tile"),
        (typed().replace("1024", "1,024"), "line 3 has 5 cells.* no comma"),
        (typed().replace("16", "1>6<"), "line 4: '1>6<'"),
        (typed().replace("0 0 0 0", "x x x x"), "line 2: 'x' is no tile"),
        (typed(empty="blank"), "line 1: 'blank' is no tile"),
        ("", "no board"),
        ("hello", "no board"),
        ("2 " * 60_000, "at most 100,000"),
        (b"2 0\n0 \xff2", "line 2"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_the_rest_is_refused_with_its_line(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_board(text)


seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
TILES = st.just(0) | st.integers(1, 17).map(lambda exponent: 2**exponent)


@st.composite
def boards(draw):
    row = st.lists(TILES, min_size=(width := draw(st.integers(2, 5))), max_size=width)
    return draw(st.lists(row, min_size=2, max_size=5).filter(np.any))


@st.composite
def pastes(draw, board, empties):
    between, empty = draw(st.sampled_from([" ", "\t", ",", ", ", ";", " | "])), draw(empties)
    text = typed(between, empty, board=board)
    forms = [text, labelled(text), underscored(board, 7), f"{board}\n", savetxt(board)]
    forms += [
        text.replace("16" + between, "> 16 <" + between),
        markdown(" " * len(board[0]), board),
    ]
    above = draw(st.sampled_from(["", "\n", "Board:\n", "```\n"]))
    return above + draw(st.sampled_from(forms)) + draw(st.sampled_from(["", "Your move?", "```"]))


@seeded
@given(boards(), st.data())
def test_a_board_whose_empty_cells_are_marked_reads_back(board, data):
    text = data.draw(pastes(board, st.sampled_from(["0", ".", "None", "empty"])))
    assert parse_board(text).tolist() == board


@seeded
@given(boards(), st.sampled_from(["3", "100", "-2", "2.5", "1e9", "?"]), st.data())
def test_a_board_with_a_slip_is_refused_with_its_line(board, slip, data):
    row, column = (data.draw(st.integers(0, side - 1)) for side in np.shape(board))
    board[row][column] = slip
    text = typed(data.draw(st.sampled_from([" ", ", ", " | "])), board=board)
    with pytest.raises(ValueError, match=re.escape(f"line {row + 1}: {slip!r} is no tile")):
        parse_board(data.draw(st.sampled_from([text, labelled(text)])))


def test_no_text_gives_another_error():
    rng, pieces = np.random.default_rng(0), [*'0248.-_,;|[]"x \t\n\n\n', "--", "16", "\0", "\u0662"]
    causes = set()
    for _ in range(5000):
        try:
            parse_board("".join(rng.choice(pieces, rng.integers(20))))
        except ValueError as error:
            causes.add(str(error).split()[0])
    assert causes == {"line", "there"}


def test_hint_reads_files_and_standard_input(tmp_path, capsys, monkeypatch):
    (path := tmp_path / "board.txt").write_bytes(
        typed("\t", board=[[2, 2], [4, 8]]).encode("utf-16")
    )
    assert main(["hint", str(path), "--agent", "greedy", "--json"]) == 0
    expected = {"board": [[2, 2], [4, 8]], "action": 1, "move": "right"}
    assert json.loads(capsys.readouterr().out) == expected | {"values": [None, 4, None, 4]}

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert main(["hint", "--agent", "perfect"]) == 0
    assert "Best move: left" in capsys.readouterr().out


@pytest.mark.parametrize(
    "text", [typed(", ", "0", "{", "},"), json.dumps({"board": BOARD}), json.dumps({"grid": BOARD})]
)
def test_hint_reads_boards_that_begin_with_a_brace(text, tmp_path, capsys):
    (path := tmp_path / "board.txt").write_text(text)
    assert main(["hint", str(path), "--agent", "greedy", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["board"] == BOARD


def test_hint_does_not_take_a_damaged_save_for_a_board(tmp_path, capsys):
    (path := tmp_path / "save.json").write_text(started(BOARD).to_json()[:-5])
    assert main(["hint", str(path)]) == 1
    assert "EOF" in capsys.readouterr().err


@pytest.mark.parametrize("copied", [str, repr, json.dumps])
def test_hint_reads_the_original_games_save(copied, tmp_path, capsys):
    save = json.dumps(json.loads((DATA / "original-save.json").read_text()))
    (path := tmp_path / "save.json").write_text(copied(save))
    assert main(["hint", str(path), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["board"] == [[2, 2, 0, 0], [8, 64, 4, 0], [2, 32, 16, 4], [2, 16, 32, 4]]
    assert result["values"][result["action"]] == 0


def test_hint_on_a_lost_or_bad_board(tmp_path, capsys):
    (path := tmp_path / "board.txt").write_text(typed(board=DEAD))
    assert main(["hint", str(path)]) == 0
    assert "the game is over" in capsys.readouterr().out
    path.write_text("2 0\n0 5")
    assert main(["hint", str(path)]) == 1
    assert "board.txt: line 2" in capsys.readouterr().err
