"""The commands keep their work through signals, broken output, failed saves and second runs."""

import os
import signal
import subprocess
import sys
import time

import pytest
from helpers import WINDOWS

from game2048 import Replay
from game2048._cli import main, watching
from game2048.agents import NTuple

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")
posix = pytest.mark.skipif(WINDOWS, reason="Windows has no SIGHUP, sh or ulimit")
ENDING = [name for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]

TRAIN = "train agent --network 0,1,3 --size 2x3 --threads 1 --games 0"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def start():
    processes = []

    def start(command, shell=None, **streams):
        """`shell` is a line for sh, with {} in place of the command."""
        line = [sys.executable, "-m", "game2048", *command.split()]
        if shell:
            line = ["sh", "-c", shell.format('exec "$@"'), "sh", *line]
        processes.append(subprocess.Popen(line, **streams))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def broken_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield dict.fromkeys(("stdout", "stderr"), writing)
    os.close(writing)


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("name", ["SIGINT", *ENDING])
def test_train_saves_when_it_is_stopped_even_if_the_signal_repeats(name, monkeypatch, capsys):
    number, save, saves = getattr(signal, name), NTuple.save, []
    earlier = signal.getsignal(number)

    def signal_and_save(agent, *arguments, **more):
        if agent.episodes:
            saves.append(agent.episodes)
            signal.raise_signal(number)  # ends a checkpoint, and then arrives in the last save
            save(agent, *arguments, **more)

    monkeypatch.setattr(NTuple, "save", signal_and_save)
    assert main(f"{TRAIN} --checkpoint-minutes 0.001".split()) == 130
    assert "Continue with --resume" in capsys.readouterr().err
    assert NTuple.load("agent").episodes == saves[1]
    assert signal.getsignal(number) is earlier


@pytest.mark.skipif(WINDOWS, reason="its Ctrl-C comes from a console: see test_windows.py")
def test_ctrl_c_to_a_whole_pipeline_saves(start, broken_pipe, folder):
    process = start(f"{TRAIN} --checkpoint-minutes 0.001 --plot curve.png", **broken_pipe)
    wait_for(folder / "agent")
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert NTuple.load("agent").moves > 0
    assert sorted(os.listdir()) == ["agent", "curve.png"]


@pytest.mark.parametrize(
    ("redirection", "status"),
    [
        (None, 141),
        pytest.param("{} >/dev/null 2>/dev/full", 0, marks=linux),
        pytest.param("{} >/dev/full 2>&1", 1, marks=linux),
        pytest.param("{} >&- 2>&-", 0, marks=posix),
    ],
)
def test_training_runs_to_its_end_whatever_becomes_of_its_output(
    redirection, status, start, broken_pipe
):
    assert start(f"{TRAIN} --minutes 0.025", redirection, **broken_pipe).wait(60) == status
    assert NTuple.load("agent").seconds >= 1.4


@posix
def test_a_hangup_does_not_stop_a_run_under_nohup(start, folder):
    process = start(f"{TRAIN} --minutes 0.02 --checkpoint-minutes 0.001", "trap '' HUP; {}")
    wait_for(folder / "agent")
    process.send_signal(signal.SIGHUP)
    assert process.wait(60) == 0


@posix
def test_a_file_size_limit_is_reported_with_the_path(start):
    command = f"{TRAIN} --minutes 0.01 --checkpoint-minutes 0.001"
    process = start(command, "ulimit -f 1; {}", stderr=subprocess.PIPE, text=True)
    lines = process.communicate(timeout=60)[1].splitlines()
    cause = "Could not save agent: File too large. There is no earlier save."
    assert lines[0] == f"Warning: {cause} Training goes on, and will try again."
    assert (process.returncode, lines[-1]) == (1, f"game2048: {cause}")
    assert os.listdir() == []


def test_a_second_run_is_refused_and_a_killed_one_blocks_nothing(start, folder, capsys):
    first = start(f"{TRAIN} --checkpoint-minutes 0.001")
    wait_for(folder / "agent")
    resume = ["train", "agent", "--resume", "--episodes", "1", "--games", "0"]
    assert main(resume) == 1
    assert "agent: Another run is saving to this file" in capsys.readouterr().err
    first.kill()
    first.wait()
    assert main(resume) == 0
    assert not list(folder.glob(".*.lock"))


def test_eval_plots_though_nobody_reads_its_report(start, broken_pipe, folder):
    assert start("eval greedy --games 5 --plot scores.png", **broken_pipe).wait(60) == 141
    assert (folder / "scores.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ENDING)
def test_watch_saves_when_it_is_ended(name, monkeypatch):
    forward = watching._Live.forward

    def end_after_three(game):
        if game.env.moves == 3:
            signal.raise_signal(getattr(signal, name))
        return forward(game)

    monkeypatch.setattr(watching._Live, "forward", end_after_three)
    assert main(["watch", "greedy", "--save", "game.json"]) == 130
    assert len(Replay.load("game.json")) == 3


def test_names_with_spaces_and_accents_and_output_in_code_page_1252(folder):
    (home := folder / "Mes données de Łódź").mkdir()
    agent, curve, game = (home / name for name in ("agent é", "courbe è.png", "partie ł.json"))

    def run(*arguments):
        # A window system that is not there, which no command may need.
        variables = {"PYTHONIOENCODING": "cp1252", "MPLBACKEND": "module://no_such_windows"}
        line = [sys.executable, "-m", "game2048", *arguments]
        ran = subprocess.run(line, env=os.environ | variables, capture_output=True, cwd=home)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.decode("cp1252")

    run("train", agent, *TRAIN.split()[2:], "--episodes", "20", "--plot", curve)
    assert "Mean score" in run("eval", agent, "--games", "5")
    run("watch", agent, "--save", game)
    assert r"Mes données de \u0141ód\u017a" in run("cache", home)
    assert NTuple.load(agent).episodes == 20
    assert len(Replay.load(game)) > 0
    assert sorted(home.iterdir()) == [agent, curve, game]
