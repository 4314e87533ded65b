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
CTRL_BREAK_EVENT, CTRL_CLOSE_EVENT = 1, 2


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_ctrl_c_in_the_console_stops_training_and_saves():
    code = f"""if True:
        import ctypes, signal, sys
        from game2048._cli import main
        from game2048._common.progress import ProgressBar

        def press(_bar, done):
            if done:
                ProgressBar.update = lambda *_: None
                assert ctypes.windll.kernel32.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)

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


@pytest.mark.parametrize("event", [CTRL_BREAK_EVENT, CTRL_CLOSE_EVENT])
def test_other_console_events_save_and_a_closing_waits_for_that(event, monkeypatch):
    handlers, order, save = [], [], NTuple.save

    def send():
        assert handlers[0](event)  # after a closing, Windows would now end the process
        order.append("handled")

    def send_once(*_):
        if sending.ident is None:
            sending.start()

    def save_and_note(*arguments, **more):
        save(*arguments, **more)
        order.append("saved")

    sending, kernel = threading.Thread(target=send), ctypes.windll.kernel32
    monkeypatch.setattr(kernel, "SetConsoleCtrlHandler", lambda it, _: handlers.append(it))
    monkeypatch.setattr(ProgressBar, "update", send_once)
    monkeypatch.setattr(NTuple, "save", save_and_note)
    assert main(TRAIN.split()) == 130
    sending.join()
    assert order == (["saved", "handled"] if event == CTRL_CLOSE_EVENT else ["handled", "saved"])
    assert NTuple.load("agent").moves > 0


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
