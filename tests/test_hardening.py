"""Huge input, threads, Ctrl-C, and a kill in the middle of a save."""

import contextlib
import copy
import gc
import json
import pickle
import runpy
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from helpers import ROOT, run_python
from numpy.testing import assert_equal

import game2048
from game2048 import Game2048, Match3, Replay, VecGame2048, VecMatch3, agents, parse_board
from game2048._cli import main

PEAK_GROWTH = """
import resource, sys, game2048
unit = 1 if sys.platform == "darwin" else 1024
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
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


@pytest.mark.parametrize(
    "make",
    [lambda: VecGame2048(20_000, threads=1), lambda: VecMatch3(3000)],
    ids=["2048", "match3"],
)
def test_two_threads_get_whole_steps_or_a_clear_error(make):
    envs = make()
    envs.reset(seed=0)
    alone, actions, steps, errors = copy.copy(envs), envs.sample_actions(), [], set()

    def work():
        while len(steps) < 60:
            try:
                steps.append(envs.step(actions)[0].tobytes())
            except RuntimeError as error:
                errors.add(str(error))
                time.sleep(0)

    threads = [threading.Thread(target=work) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert all("in use by another thread" in error for error in errors)
    assert sorted(steps) == sorted(alone.step(actions)[0].tobytes() for _ in steps)
    assert_equal(envs.boards, alone.boards)


@contextlib.contextmanager
def ctrl_c_within_the_call():
    """Interrupts on the third signal that is handled. A deaf call has one handled, at its end."""
    handled = []

    def handle(*_):
        handled.append(True)
        if len(handled) == 3:
            raise KeyboardInterrupt

    gc.collect()  # a finaliser would swallow the exception
    previous = signal.signal(signal.SIGALRM, handle)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def endless_replay():
    """Checking its fifty million steps takes many seconds."""
    env = Match3(16, max_moves=None, max_illegal=None, record=True)
    env.reset(seed=0)
    saved = json.loads(env.to_json())
    saved["recording"]["actions"] = f"{env.action_masks().argmin():03}" * 50_000_000
    return json.dumps(saved)


@pytest.mark.heavy
def test_ctrl_c_stops_the_loading_of_a_long_recording(tmp_path):
    (path := tmp_path / "replay.json").write_text(text := endless_replay())
    with ctrl_c_within_the_call():
        Match3.from_json(text)
    with ctrl_c_within_the_call():
        Replay.load(path)


@pytest.mark.heavy
def test_ctrl_c_stops_long_calls_on_a_batch_and_leaves_it_whole():
    envs = VecGame2048(1_000_000)
    boards, saved = envs.boards, pickle.dumps(VecGame2048(500_000))
    for call in (
        lambda: pickle.dumps(envs),
        lambda: pickle.loads(saved),
        lambda: envs.call("reset"),
        lambda: agents.Greedy(game="match3").act(np.zeros((4 * 10**6, 3, 3), np.uint8)),
    ):
        with ctrl_c_within_the_call():
            call()
    assert_equal(envs.boards, boards)


@pytest.mark.heavy
def test_ctrl_c_stops_an_array_function():
    positions = np.zeros((2**22, 4, 4), np.uint8)
    with ctrl_c_within_the_call():
        game2048.spawn_outcomes(positions)  # 3 GB, which stay untouched if it stops


@pytest.mark.parametrize(
    ("saved", "load"),
    [
        ("game2048.agents.NTuple('small')", agents.NTuple.load),
        ("game2048.Match3(record=True).replay()", Replay.load),
    ],
    ids=["agent", "replay"],
)
def test_a_kill_in_the_middle_of_a_save_leaves_the_old_file_whole(saved, load, tmp_path):
    path = tmp_path / "saved"
    # The second save stops with its new bytes written, and waits to be killed.
    code = f"""if True:
        import os, time, game2048
        {saved}.save({str(path)!r})
        print(flush=True)
        input()
        os.fsync = lambda _: (print(flush=True), time.sleep(600))
        {saved}.save({str(path)!r})
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as child:
        try:
            child.stdout.readline()
            old, identity = path.read_bytes(), path.stat().st_mtime_ns
            child.stdin.write(b"\n"), child.stdin.flush()
            assert child.stdout.readline()
        finally:
            child.kill()
    assert (path.read_bytes(), path.stat().st_mtime_ns) == (old, identity)
    load(path)


def test_a_short_soak():
    assert runpy.run_path(str(ROOT / "benches" / "soak.py"))["soak"](2_000_000).steps >= 2_000_000
