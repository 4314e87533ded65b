"""Requests to stop: Ctrl-C, a job scheduler's SIGTERM, and the SIGHUP of a closed terminal."""

import contextlib
import signal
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
                stack.callback(signal.signal, number, signal.signal(number, handler))
        yield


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
