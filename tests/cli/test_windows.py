"""The promises of docs/robustness.md, in the forms that only Windows has."""

import ctypes
import os
import subprocess
import sys
import threading

import pytest
from helpers import WINDOWS, shrink_expert

from game2048._cli import main
from game2048._common.progress import ProgressBar
from game2048.agents import Expert, NTuple

pytestmark = pytest.mark.skipif(not WINDOWS, reason="it is about Windows")

TRAIN = "train agent --network 0,1,3 --size 2x3 --threads 1 --games 0"
CTRL_CLOSE_EVENT = 2


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("key", ["CTRL_C_EVENT", "CTRL_BREAK_EVENT"])
def test_a_key_in_the_console_stops_training_and_saves(key):
    code = f"""if True:
        import ctypes, signal, sys
        from game2048._cli import main
        from game2048._common.progress import ProgressBar

        def press(_bar, done):
            if done:
                ProgressBar.update = lambda *_: None
                assert ctypes.windll.kernel32.GenerateConsoleCtrlEvent(signal.{key}, 0)

        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)  # a parent may ignore Ctrl-C
        ProgressBar.update = press
        sys.exit(main({TRAIN.split()}))
    """
    # In a console of its own, so that the key reaches no other process.
    ran = subprocess.run(
        [sys.executable, "-c", code],
        creationflags=subprocess.CREATE_NO_WINDOW,
        stdin=subprocess.PIPE,
        capture_output=True,
        timeout=60,
    )
    assert ran.returncode == 130, ran.stderr
    assert NTuple.load("agent").moves > 0
    assert os.listdir() == ["agent"]


def test_a_closed_console_waits_for_the_save(monkeypatch):
    handlers, saved_moves = [], []

    def close():
        handlers[0](CTRL_CLOSE_EVENT)  # Windows would end the process after this
        saved_moves.append(NTuple.load("agent").moves)

    def close_once(_bar, done):
        if done and closing.ident is None:
            closing.start()

    closing = threading.Thread(target=close)
    kernel = ctypes.windll.kernel32
    monkeypatch.setattr(kernel, "SetConsoleCtrlHandler", lambda it, _: handlers.append(it))
    monkeypatch.setattr(ProgressBar, "update", close_once)
    assert main(TRAIN.split()) == 130
    closing.join()
    assert saved_moves == [NTuple.load("agent").moves]
    assert saved_moves[0] > 0


def test_a_checkpoint_that_another_program_holds_open_loses_nothing(folder):
    agent = NTuple("small")
    agent.train(episodes=1, checkpoint="agent")
    with open("agent", "rb"), pytest.raises(OSError, match="newest complete save") as failure:
        agent.train(episodes=1, checkpoint="agent")
    (kept,) = folder.glob("*.partial")
    assert kept.name in str(failure.value)
    assert (NTuple.load("agent").episodes, NTuple.load(kept).episodes) == (1, 2)


def test_the_cache_is_cleared_once_no_expert_has_it_open(folder, monkeypatch, capsys):
    shrink_expert(monkeypatch, folder)
    expert, board = Expert(), [[1, 1, 0, 0]] * 4
    move = expert.act(board)
    # Some versions of Windows can delete a file that is mapped.
    assert main(["cache", "--clear"]) == 0 or "has an Expert open" in capsys.readouterr().err
    assert expert.act(board) == move
    del expert
    assert main(["cache", "--clear"]) == 0
    assert os.listdir() == []
