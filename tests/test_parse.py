"""`parse_board` and `game2048 hint`: the clean board's result, or a message that names the line."""

import io
import json

import numpy as np
import pytest
from helpers import DATA, DEAD, random_positions, started, values_of

from game2048 import parse_board
from game2048._cli import main
from game2048._views import text as terminal
from game2048._views.palette import Snapshot

BOARD = [[2, 0, 0, 4], [0, 0, 0, 0], [0, 1024, 8, 0], [16, 2, 0, 0]]


def typed(between=" ", empty="0", before="", after="", board=BOARD):
    rows = (between.join(str(value or empty) for value in row) for row in board)
    return "".join(f"{before}{row}{after}\n" for row in rows)


@pytest.mark.parametrize("between", [" ", "   ", "\t", ",", ", ", ";", "|", " | ", "\u00a0"])
@pytest.mark.parametrize("empty", ["0", ".", "-", "_", "\u2013"])
def test_separators_and_empty_cells(between, empty):
    assert parse_board(typed(between, empty)).tolist() == BOARD


FORMS = [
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
]


@pytest.mark.parametrize("text", FORMS, ids=range(len(FORMS)))
def test_boards_as_people_save_them(text):
    board = parse_board(text)
    assert (board.dtype, board.tolist()) == (np.int64, BOARD)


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
        (typed().replace("1024", "1,024"), "line 3"),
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
        (typed().replace("\n", " "), "line 1: .* got 1x16"),
        ("2 0\n" * 17, "line 17: .* got 17x2"),
        (str(np.array(BOARD)).rsplit("\n", 1)[0], "line 3: the array's brackets"),
        ("[2 0]\n[0 2]\n4 4", "line 3"),
        ("Board: " + typed(), "line 1"),
        (typed().rstrip() + " # new", "line 4"),
        (typed().replace("16 2 0 0", "2..."), "line 4"),
        ("2 4 8 16\n4 2 4 2\n2 x x x\n2 x x x", "line 3"),
        (typed().replace("0 0 0 0", "-- -- -- --"), "line 2"),
        (typed(before="- "), "line 1: .* bullet"),
        (typed() + "\n" + typed(), "line 6 may begin a second board"),
        (f"{BOARD}\n{BOARD}", "line 2 begins a second board"),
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
