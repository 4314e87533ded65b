import contextlib
import re
import signal
import subprocess
import sys

import default_signals  # noqa: F401
import pytest


@contextlib.contextmanager
def serving(*arguments, start=("-m", "game2048")):
    """The address of a `game2048 serve` of our own, on a free port."""
    command = [sys.executable, *start, "serve", "--port", "0", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            log = ""
            while not (address := re.search(r"running on (\S+)", log)):
                line = process.stderr.readline()
                assert line, log
                log += line
            yield address[1]
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()


@pytest.fixture(scope="session")
def server():
    with serving() as address:
        yield address


@pytest.fixture(scope="session")
def small_server():
    """For two games of 2x3, and with every other option set too."""
    flags = "--max-games 2 --size 2x3 --rules coinflip --format json --reward regret"
    with serving(*flags.split(), "--max-episode-steps", "3") as address:
        yield address


HURRIED_PINGS = """
import runpy, uvicorn

load = uvicorn.Config.load

def hurried(config):
    config.ws_ping_interval /= 200
    config.ws_ping_timeout /= 200
    load(config)

uvicorn.Config.load = hurried
runpy.run_module("game2048", run_name="__main__")
"""


@pytest.fixture
def hurried_server():
    """For its pings, time passes 200 times as quickly."""
    with serving(start=("-c", HURRIED_PINGS)) as address:
        yield address
