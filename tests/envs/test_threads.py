"""One environment in two threads, and in a child process."""

import contextlib
import copy
import multiprocessing
import sys
import threading
import time
import warnings

import pytest
from helpers import (
    play_batch,
)
from numpy.testing import assert_equal

from game2048 import Game2048, VecGame2048, VecMatch3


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
