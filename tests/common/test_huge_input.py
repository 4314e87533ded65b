"""Input past a limit is refused quickly, and in little memory."""

import pytest
from helpers import run_python

from game2048 import Game2048, Match3, VecGame2048, agents, parse_board
from game2048._cli import main

PEAK_GROWTH = """
import game2048
from helpers import peak_memory as peak
{}
before = peak()
try:
    {}
except ValueError as error:
    print(peak() - before, len(str(error)), error)
"""


WITH = "text = game2048.Game2048().to_json().replace({!r}, {})"


@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        (
            WITH.format('"board":[[', """'"board":[[' + '0,' * 20_000_000"""),
            "side must be at most 16",
        ),
        (
            WITH.format('"board":[[', """'"board":[' + '[],' * 10_000_000 + '['"""),
            "side must be at most 16",
        ),
        (
            WITH.format('"score":0', """'"score":' + '[' * 10**6 + ']' * 10**6"""),
            "invalid type: sequence",
        ),
        (WITH.format('"noop"', """'"' + 'x' * 10**6 + '"'"""), "unknown variant"),
        (
            """text = '{"grid":{"size":4,"cells":[[' + 'null,' * 10_000_000 + 'null]]}}'""",
            "at most 16",
        ),
        ("""text = '{' + ' ' * 2**28""", "at most 256 MiB"),
    ],
    ids=["row", "rows", "nesting", "word", "original", "length"],
)
@pytest.mark.heavy
def test_a_huge_save_is_refused_in_little_memory(setup, cause):
    result = run_python("-c", PEAK_GROWTH.format(setup, "game2048.Game2048.from_json(text)"))
    growth, length, message = result.stdout.split(maxsplit=2)
    assert cause in message
    assert int(growth) < 16 * 2**20
    assert int(length) < 500


@pytest.mark.heavy
def test_huge_files_are_refused_unread(tmp_path, capsys):
    with (path := tmp_path / "huge").open("wb") as file:
        file.truncate(2**30)
    for load in ("Replay.load", "agents.NTuple.load"):
        result = run_python("-c", PEAK_GROWTH.format("", f"game2048.{load}({str(path)!r})"))
        assert int(result.stdout.split()[0]) < 16 * 2**20
    assert main(["hint", str(path)]) == 1
    assert "at most 256 MiB" in capsys.readouterr().err
    with pytest.raises(ValueError, match="at most 100,000 characters"):
        parse_board("[" * 10**7)


def test_lists_that_nest_without_end_are_refused():
    endless = []
    endless.append(endless)
    for attempt in (VecGame2048(1).step, agents.Greedy().act, Match3().set_start_boards, Game2048):
        with pytest.raises((ValueError, TypeError)):
            attempt(endless)
