"""Huge input, threads, Ctrl-C, and a kill in the middle of a save."""

import contextlib
import copy
import json
import pickle
import runpy
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from helpers import ROOT, ctrl_c_within_the_call, run_python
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


def test_looking_from_another_thread_undoes_no_step():
    envs, done = VecGame2048(8, 8, render_mode="ansi"), threading.Event()

    def look():
        while not done.is_set():
            with contextlib.suppress(RuntimeError):
                envs.render()

    (thread := threading.Thread(target=look)).start()
    interval, steps = sys.getswitchinterval(), 0
    sys.setswitchinterval(1e-5)
    try:
        while steps < 2000:
            with contextlib.suppress(RuntimeError):
                envs.step(envs.sample_actions())
                steps += 1
    finally:
        sys.setswitchinterval(interval)
        done.set()
        thread.join()
    assert envs.get_attr("moves") == (2000,) * 8


def test_a_call_that_would_undo_a_step_is_refused():
    class SteppedMeanwhile:
        def __index__(self):
            envs.step(envs.sample_actions())
            return 5

    envs = VecGame2048(1)
    with pytest.raises(RuntimeError, match="in use by another thread"):
        envs.call("reset", seed=SteppedMeanwhile())
    assert envs.get_attr("moves")[0] > 0


def test_a_reset_through_call_seeds_the_sampled_actions():
    called, reset = VecGame2048(40), VecGame2048(40)
    called.call("reset", seed=1)
    reset.reset(seed=[1] * 40)
    for _ in range(20):
        assert_equal(actions := called.sample_actions(), reset.sample_actions())
        assert_equal(called.step(actions), reset.step(actions))


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot fork")
def test_a_child_that_is_forked_during_training_can_use_the_agent():
    # It forks all through the thread's start and first reports, when things are made on first use.
    code = """if True:
        import faulthandler, os, signal, sys, threading, time, game2048
        agent = game2048.agents.NTuple([(0, 1)], size=2)
        arguments = {"threads": 2, "progress": False}
        forks_go_on, parent_only = os.pipe()
        sys.setswitchinterval(1e-5)
        threading.Thread(target=agent.train, args=[600], kwargs=arguments, daemon=True).start()
        children, start = 0, time.monotonic()
        while children < 60 or time.monotonic() - start < 0.15:
            children += 1
            if os.fork() == 0:
                os.close(parent_only)
                os.read(forks_go_on, 1)
                faulthandler.register(signal.SIGALRM, chain=True)
                signal.alarm(20)
                first = agent.episodes
                agent.train(episodes=1, progress=False)
                os._exit(agent.episodes - first - 1)
        os.close(parent_only)
        print({os.wait()[1] for _ in range(children)}, agent.episodes > 0, flush=True)
        os._exit(0)
    """
    ran = run_python("-c", code)
    assert ran.stdout == "{0} True\n", ran.stderr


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
