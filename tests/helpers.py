import contextlib
import ctypes
import gc
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest

from game2048 import Game2048, agents

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"
WINDOWS = sys.platform == "win32"

DEAD = [[2, 4, 2, 4], [4, 2, 4, 2], [2, 4, 2, 4], [4, 2, 4, 2]]
ONE_MOVE_LEFT = [[8, 16, 8, 16], [16, 8, 16, 8], [8, 16, 8, 16], [32, 64, 128, 0]]


def board_of(*rows, size=4):
    """The rows at the top left of an empty board."""
    board = np.zeros((size, size), np.int64)
    for index, row in enumerate(rows):
        board[index, : len(row)] = row
    return board


def started(board, seed=0, **arguments):
    env = Game2048(np.shape(board), **arguments)
    env.reset(seed=seed, options={"board": board})
    return env


def values_of(exponents):
    return np.where(exponents > 0, 1 << exponents.astype(np.int64), 0)


def exponents_of(values):
    return np.log2(np.maximum(values, 1)).astype(np.uint8)


def play(env, steps, seed=0):
    """Everything that a single env returns in so many random steps, with resets."""
    results = []
    for action in np.random.default_rng(seed).integers(4, size=steps):
        results.append(env.reset() if env.done else env.step(action))
    return results


def play_batch(envs, steps, seed=0):
    actions = np.random.default_rng(seed).integers(4, size=(steps, envs.num_envs))
    return [envs.step(row) for row in actions]


def rows(value, index):
    if isinstance(value, dict):
        return {key: rows(each, index) for key, each in value.items()}
    return value[index]


def assert_chi_square_fits(counts, expected):
    """Fails about once in a million for a right distribution (Wilson and Hilferty's bound)."""
    counts, expected = np.ravel(counts), np.ravel(np.broadcast_to(expected, np.shape(counts)))
    freedom = counts.size - 1
    bound = freedom * (1 - 2 / (9 * freedom) + 4.75 * np.sqrt(2 / (9 * freedom))) ** 3
    assert ((counts - expected) ** 2 / expected).sum() < bound


def shrink_expert(monkeypatch, cache):
    """Both of its levels then build in a moment, into this folder."""
    monkeypatch.setattr(agents._expert, "LEVELS", dict.fromkeys(["quick", "best"], "tiny"))
    monkeypatch.setenv("GAME2048_CACHE", str(cache))


def python_blocks(markdown):
    return re.findall(r"^```python\n(.*?)^```", markdown, re.MULTILINE | re.DOTALL)


def run_python(*arguments, **variables):
    return subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | variables,
        cwd=ROOT / "tests",
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def random_positions(count, size=4, seed=0, highest=6):
    """Exponents with about a third of the cells empty."""
    shape = (count, *np.broadcast_to(size, 2))
    rng = np.random.default_rng(seed)
    return rng.integers(1, highest + 1, shape) * (rng.random(shape) > 0.3)


@contextlib.contextmanager
def ctrl_c_after(seconds):
    """Expects the block to end by Ctrl-C. It would otherwise run for hours."""
    timer = threading.Timer(seconds, signal.raise_signal, [signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        timer.cancel()


@contextlib.contextmanager
def ctrl_c_within_the_call():
    """Interrupts on the third signal that is handled. A deaf call has one handled, at its end."""
    handled = []

    def handle(*_):
        handled.append(True)
        if len(handled) == 3:
            raise KeyboardInterrupt

    gc.collect()  # a finaliser would swallow the exception
    with signals_every_20_ms(handle), pytest.raises(KeyboardInterrupt):
        yield


@contextlib.contextmanager
def signals_every_20_ms(handle):
    """From the operating system's timer, which unlike a thread of Python needs no GIL."""
    number = signal.SIGINT if WINDOWS else signal.SIGALRM
    with contextlib.ExitStack() as stack:
        stack.callback(signal.signal, number, signal.signal(number, handle))
        if WINDOWS:
            kernel, timer, pointer = ctypes.windll.kernel32, ctypes.c_void_p(), ctypes.c_void_p
            send, on_the_timers_thread = getattr(ctypes.cdll.ucrtbase, "raise"), 0x20
            kernel.CreateTimerQueueTimer(
                ctypes.byref(timer), None, send, pointer(number), 20, 20, on_the_timers_thread
            )
            stack.callback(kernel.DeleteTimerQueueTimer, None, timer, pointer(-1))
        else:
            signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
            stack.callback(signal.setitimer, signal.ITIMER_REAL, 0)
        yield


def arrays(data):
    """Those of `Trajectories`."""
    names = ["exponents", "actions", "rewards", "action_masks", "action_values", "offsets"]
    return {
        name: getattr(data, name) for name in [*names, "final_exponents", "scores", "truncated"]
    }


def first_free_cell(afterstates):
    """As `spawn`: a 2 or a 4, by the board's sum, in the first empty cell."""
    cells = afterstates.reshape(len(afterstates), -1)
    return 2 * cells.argmin(1) + (cells.sum(1) % 3 == 0)


def limit_memory(more_bytes):
    """On Linux, this process may then map only so much more."""
    import resource

    used = int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    resource.setrlimit(resource.RLIMIT_AS, (used + more_bytes, resource.RLIM_INFINITY))


def peak_memory():
    """The most bytes that this process has had resident."""
    if WINDOWS:
        return psutil.Process().memory_info().peak_wset
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
