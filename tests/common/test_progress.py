"""Progress bars: in a log, a terminal and a notebook, and on a stream that fails."""

import errno
import io
import os
import re
import sys

import pytest
from helpers import run_python

from game2048._common import progress
from game2048._common.progress import ProgressBar


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def every_update_counts(monkeypatch):
    monkeypatch.setattr(progress, "REDRAW_SECONDS", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)


def work(**arguments):
    with ProgressBar("working", 100, delay=0, **arguments) as bar:
        for done in range(1, 96):
            bar.update(done, f"note {done}")


def percentages(text):
    return [int(each) for each in re.findall(r"working: +(\d+)%", text)]


def test_a_short_call_shows_nothing_and_does_not_import_tqdm():
    code = "import sys, game2048; game2048.evaluate(game2048.agents.Greedy(), 1)"
    result = run_python("-c", f"{code}; print('tqdm' in sys.modules)")
    assert (result.stdout.strip(), result.stderr) == ("False", "")


def test_a_log_gets_a_line_for_each_tenth(capsys):
    work(shown=False)
    assert capsys.readouterr().err == ""
    work()
    log = capsys.readouterr().err
    assert percentages(log) == list(range(10, 101, 10))
    assert (log.count("\n"), log.count("\r")) == (10, 0)
    assert log.endswith("note 95\n")


def test_a_terminal_gets_one_line_that_is_redrawn(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    work()
    assert sorted(set(percentages(terminal.getvalue()))) == [*range(1, 96), 100]
    assert terminal.getvalue().count("\n") == 1


def test_work_that_fails_is_not_shown_as_done(monkeypatch):
    def fail():
        with ProgressBar("working", 4, delay=0) as bar:
            bar.update(1)
            bar.say("a warning")
            raise KeyError

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with pytest.raises(KeyError):
        fail()
    assert percentages(terminal.getvalue())[-1] == 25
    assert "\ra warning\n" in terminal.getvalue()


@pytest.mark.parametrize("kind", [io.StringIO, Terminal])
@pytest.mark.parametrize("number", [errno.EPIPE, errno.ENOSPC, errno.EIO])
def test_a_stream_that_fails_does_not_end_the_work(kind, number, monkeypatch):
    attempts = []

    class Failing(kind):
        def write(self, text=""):
            attempts.append(text)
            raise OSError(number, os.strerror(number))

        flush = write

    monkeypatch.setattr(sys, "stderr", Failing())
    work()
    assert percentages("".join(attempts))[-1] == 100


def test_a_closed_stream_does_not_end_the_work_or_divert_the_bar(capsys, monkeypatch):
    (closed := io.StringIO()).close()
    for stream in (closed, None):
        monkeypatch.setattr(sys, "stderr", stream)
        work()
    assert capsys.readouterr().out == ""


NOTEBOOK = """
import multiprocessing, sys, threading, types
from game2048._common.progress import ProgressBar

sys.modules["ipykernel"] = types.SimpleNamespace()
threads = threading.active_count()
with ProgressBar("working", 4, delay=0) as bar:
    bar.update(1)
assert multiprocessing.get_start_method(allow_none=True) is None
assert threading.active_count() == threads
"""


def test_a_notebook_gets_a_text_bar_and_nothing_is_left_behind():
    result = run_python("-c", NOTEBOOK)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert percentages(result.stderr) == [25, 100]
    assert "Warning" not in result.stderr


def test_the_bar_fills_a_terminals_width(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(Terminal, "fileno", lambda _: 2)
    monkeypatch.setattr(os, "get_terminal_size", lambda _: os.terminal_size((50, 20)))
    work()
    assert {len(line) for line in terminal.getvalue().splitlines()[1:]} == {49}
