"""Requests to stop: Ctrl-C, a job scheduler's SIGTERM, and the SIGHUP of a closed terminal."""

import _thread
import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator

from .console import say

ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def handled(numbers: Iterable[int], handler: Callable[[int, object], object]) -> Iterator[None]:
    """Handles these signals within the block. Those that are ignored, as under nohup, stay so."""
    is_main = threading.current_thread() is threading.main_thread()
    with contextlib.ExitStack() as stack:
        for number in numbers:
            if is_main and signal.getsignal(number) not in (signal.SIG_IGN, None):
                earlier = signal.signal(number, handler)
                stack.callback(signal.signal, number, earlier)
                if number == signal.SIGTERM and earlier == signal.SIG_DFL:
                    stack.enter_context(_console_events_as_sigterm())
        yield


@contextlib.contextmanager
def _console_events_as_sigterm() -> Iterator[None]:
    """Windows sends no SIGTERM. It tells of Ctrl-Break, a closed console or a shutdown on a new
    thread, and for the last two it ends the process once that thread returns."""
    if sys.platform != "win32":
        yield
    else:
        import ctypes

        def on_event(event: int) -> bool:
            if event == signal.CTRL_C_EVENT:
                return False
            _thread.interrupt_main(signal.SIGTERM)
            return event == signal.CTRL_BREAK_EVENT or block_ended.wait()

        block_ended, set_handler = threading.Event(), ctypes.windll.kernel32.SetConsoleCtrlHandler
        callback = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(on_event)
        set_handler(callback, True)
        try:
            yield
        finally:
            block_ended.set()
            set_handler(callback, False)


def ending_as_ctrl_c() -> contextlib.AbstractContextManager[None]:
    """SIGTERM and SIGHUP raise `KeyboardInterrupt` within the block, so that it can save."""
    return handled(ENDING, _interrupt_once)


def _interrupt_once(_number: int, _frame: object) -> None:
    # These often come twice, once to the process and once to its group.
    for each in ENDING:
        if signal.getsignal(each) is _interrupt_once:
            signal.signal(each, signal.SIG_IGN)
    raise KeyboardInterrupt


@contextlib.contextmanager
def uninterrupted(work: str) -> Iterator[None]:
    """Puts off `KeyboardInterrupt` until the block's end, unless Ctrl-C comes twice."""
    received: set[int] = set()

    def put_off(number: int, _frame: object) -> None:
        if number == signal.SIGINT:
            if number in received:
                raise KeyboardInterrupt(f"You gave up {work}.")
            say(f"\nStill {work}. Press Ctrl-C again to give that up.")
        received.add(number)

    interrupting = (signal.default_int_handler, _interrupt_once)
    with handled(
        [each for each in (signal.SIGINT, *ENDING) if signal.getsignal(each) in interrupting],
        put_off,
    ):
        yield
    if received:
        raise KeyboardInterrupt
