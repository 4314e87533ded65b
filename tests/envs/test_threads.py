"""One environment in two threads, and in a child process."""

import contextlib
import copy
import multiprocessing
import os
import queue
import sys
import sysconfig
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import play_batch, random_positions, run_python
from numpy.testing import assert_equal

from game2048 import Game2048, VecGame2048, VecMatch3, agents


@pytest.mark.parametrize(
    "make",
    [lambda: VecGame2048(20_000, threads=1), lambda: VecGame2048(64), lambda: VecMatch3(3000)],
    ids=["2048", "small", "match3"],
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


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_the_import_leaves_the_gil_off():
    ran = run_python("-c", "import sys, game2048; print(sys._is_gil_enabled())")
    assert (ran.stdout, ran.stderr) == ("False\n", "")


def test_outputs_that_another_thread_holds_are_not_reused():
    envs, handed, changed = VecGame2048(64), queue.Queue(2), []

    def check():
        while pair := handed.get():
            changed.append(pair[0].tobytes() != pair[1])

    (thread := threading.Thread(target=check)).start()
    for _ in range(3000):
        observations = envs.step(envs.sample_actions())[0]
        handed.put((observations, observations.tobytes()))
    handed.put(None)
    thread.join()
    assert changed == [False] * 3000


def test_threads_that_share_an_agent_get_the_answers_of_one():
    agent, boards = agents.Expectimax(2, agents.NTuple.pretrained()), random_positions(50)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(agent.action_values, boards))
    assert_equal(answers, agent.action_values(boards))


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


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it cannot fork")
def test_a_fork_amid_busy_threads_leaves_nothing_locked():
    code = """if True:
        import os, signal, threading, game2048
        rules = game2048.Rules()
        def use():
            game2048.Game2048(rules=rules).reset()
        def work():
            env = game2048.Game2048()
            while True:
                env.reset(), game2048.legal_moves([[1, 1], [0, 0]], rules=rules)
        use()
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        for _ in range(100):
            if os.fork() == 0:
                signal.alarm(20), use(), os._exit(0)
            assert os.wait()[1] == 0
        os._exit(0)
    """
    assert run_python("-c", code).returncode == 0


def continue_in_child(envs, connection):
    connection.send((play_batch(envs, 5), Game2048(16).board))


@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_a_threaded_batch_continues_in_a_child_process(method):
    envs = VecGame2048(2000, threads=2)
    envs.reset(seed=0)
    play_batch(envs, 30)
    context = multiprocessing.get_context(method)
    ours, theirs = context.Pipe()
    child = context.Process(target=continue_in_child, args=(envs, theirs), daemon=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # forking with threads is the test
        child.start()
    assert ours.poll(60), "the child hangs"
    steps, unseeded = ours.recv()
    child.join(60)
    assert child.exitcode == 0
    assert_equal(steps, play_batch(envs, 5))
    assert (unseeded != Game2048(16).board).any()
