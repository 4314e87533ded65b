"""`game2048 play` and `watch`, through a pseudo-terminal and an emulated screen."""

import contextlib
import fcntl
import json
import os
import select
import shutil
import signal
import struct
import subprocess
import sys
import termios
import time

import pyte
import pytest
from helpers import DATA, ONE_MOVE_LEFT, board_of, started

from game2048 import Game2048, Replay, parse_board

UP, RIGHT, DOWN, LEFT = "\x1b[A", "\x1b[C", "\x1b[B", "\x1b[D"


class Terminal:
    def __init__(self, folder, arguments):
        self.ours, self.theirs = os.openpty()
        fcntl.ioctl(self.theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        self.modes, self.written = termios.tcgetattr(self.theirs), b""
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)
        variables = {"XDG_DATA_HOME": str(folder), "TERM": "xterm", "COLORTERM": "truecolor"}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "game2048", *map(str, arguments)],
            env={k: v for k, v in os.environ.items() if k != "NO_COLOR"} | variables,
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs),
        )

    def wait(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, "\n".join(self.screen.display)
            while select.select([self.ours], [], [], 0.02)[0] and time.monotonic() < deadline:
                self.written += (piece := os.read(self.ours, 65536))
                self.stream.feed(piece)
                if condition():
                    return

    def shows(self, text):
        return any(text in line for line in self.screen.display)

    def expect(self, text):
        self.wait(lambda: self.shows(text))

    def expect_game(self, env):
        def agrees():
            with contextlib.suppress(ValueError):
                return (
                    parse_board("\n".join(self.screen.display[:19])).tolist() == env.board.tolist()
                )

        self.wait(lambda: self.shows(f"Score: {env.score:,} ") and agrees())

    def press(self, keys):
        os.write(self.ours, keys.encode())

    def end(self, keys=""):
        """Its exit status, once the terminal is as it was."""
        self.press(keys)
        self.wait(
            lambda: self.process.poll() is not None and not select.select([self.ours], [], [], 0)[0]
        )
        assert termios.tcgetattr(self.theirs) == self.modes
        assert self.written.count(b"\x1b[?1049h") == self.written.count(b"\x1b[?1049l")
        assert not self.screen.cursor.hidden
        assert b"Traceback" not in self.written
        return self.process.returncode


@pytest.fixture
def start(tmp_path):
    terminals = []
    yield lambda *arguments: terminals.append(Terminal(tmp_path, arguments)) or terminals[-1]
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.ours)
        os.close(terminal.theirs)


def stepped(*actions, seed=1):
    env = Game2048()
    env.reset(seed=seed)
    for action in actions:
        env.step(action)
    return env


def test_keys_undo_restart_and_resume(start, tmp_path):
    terminal = start("play", "--seed", 1)
    terminal.expect_game(stepped())
    terminal.press(LEFT + DOWN + RIGHT + UP + "asdW" * 3)
    moves = [3, 2, 1, 0] * 4
    terminal.expect_game(env := stepped(*moves))
    assert len({cell.bg for row in terminal.screen.buffer.values() for cell in row.values()}) > 4
    terminal.press("u")
    terminal.expect_game(stepped(*moves[:-1]))
    assert not terminal.shows("Q quits")
    terminal.press("x")
    terminal.expect("Q quits")
    terminal.press("wr")
    terminal.expect(f"Score: 0   Best: {env.score}")
    terminal.press("uh")
    terminal.expect("Hint: ")
    terminal.expect_game(env)
    assert terminal.end("q") == 0

    terminal = start("play")
    terminal.expect_game(env)
    terminal.press("u")
    terminal.expect_game(stepped(*moves[:-1]))
    assert terminal.end("\x03") == 0
    start("play", "--new").expect(f"Score: 0   Best: {env.score}")
    start("play", tmp_path / "game2048" / "previous.json").expect_game(stepped(*moves[:-1]))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_restores_the_terminal_and_loses_no_move(number, start, tmp_path):
    terminal = start("play", tmp_path / "save", "--seed", 1)
    terminal.expect_game(stepped())
    terminal.press("as")
    terminal.expect_game(stepped(3, 2))
    terminal.process.send_signal(number)
    terminal.end()
    assert Replay.load(tmp_path / "save").actions.tolist() == [3, 2]


def test_a_failed_save_restores_the_terminal_and_says_why(start, tmp_path):
    (folder := tmp_path / "gone").mkdir()
    terminal = start("play", folder / "save", "--seed", 1)
    terminal.expect_game(stepped())
    shutil.rmtree(folder)
    assert terminal.end("asq") == 1
    assert b"No such file" in terminal.written


def test_play_goes_on_after_a_failed_save_and_tries_again(start, tmp_path):
    (folder := tmp_path / "gone").mkdir()
    terminal = start("play", folder / "save", "--seed", 1)
    terminal.expect_game(stepped())
    shutil.rmtree(folder)
    terminal.press("a")
    terminal.expect("Warning: Could not save")
    folder.mkdir()
    assert terminal.end("sq") == 0
    assert Replay.load(folder / "save").actions.tolist() == [3, 2]


def test_a_second_terminal_cannot_take_the_first_ones_game(start, tmp_path):
    first = start("play", "--seed", 1)
    first.expect_game(stepped())
    first.press("as")
    first.expect_game(stepped(3, 2))
    second = start("play")
    assert second.end() == 1
    assert b"Another run is saving to this file" in second.written
    first.process.kill()
    first.process.wait()
    third = start("play")
    third.expect_game(stepped(3, 2))
    assert third.end("q") == 0
    assert not list((tmp_path / "game2048").glob(".*"))


def test_a_game_is_not_set_aside_onto_one_that_is_being_played(start, tmp_path):
    (folder := tmp_path / "game2048").mkdir()
    start("play", folder / "previous.json", "--seed", 2).expect_game(stepped(seed=2))
    terminal = start("play", "--seed", 1)
    terminal.expect_game(stepped())
    assert terminal.end("asrq") == 0
    assert Replay.load(folder / "previous-2.json").actions.tolist() == [3, 2]


@pytest.mark.parametrize(("flags", "keys"), [([], "rq"), (["--new"], "q")])
def test_a_game_is_not_set_aside_onto_its_own_file(flags, keys, start, tmp_path):
    (folder := tmp_path / "game2048").mkdir()
    first = start("play", folder / "previous.json", "--seed", 1)
    first.expect_game(stepped())
    assert first.end("asq") == 0
    second = start("play", folder / "previous.json", *flags)
    second.expect("Score: ")
    assert second.end(keys) == 0
    assert Replay.load(folder / "previous-2.json").actions.tolist() == [3, 2]


def test_a_game_that_cannot_be_set_aside_goes_on(start, tmp_path):
    (tmp_path / "game2048" / "previous.json").mkdir(parents=True)
    terminal = start("play", tmp_path / "save", "--seed", 1)
    terminal.expect_game(stepped())
    terminal.press("ar")
    terminal.expect("Could not set this game aside")
    assert terminal.end("sq") == 0
    assert Replay.load(tmp_path / "save").actions.tolist() == [3, 2]


def test_watch_saves_when_its_terminal_is_closed(start, tmp_path):
    terminal = start("watch", "greedy", "--seed", 1, "--speed", 0.001, "--save", tmp_path / "game")
    terminal.expect_game(stepped())
    terminal.press(RIGHT * 3)
    terminal.expect("Moves: 3")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), terminal.ours)  # closes our end, and leaves one to clean up
    terminal.process.send_signal(signal.SIGHUP)
    assert terminal.process.wait(30) != 0
    assert len(Replay.load(tmp_path / "game")) == 3


@pytest.mark.parametrize(
    ("board", "key", "message"),
    [(board_of([1024, 1024]), "a", "You reached 2048"), (ONE_MOVE_LEFT, "d", "Game over")],
)
def test_winning_and_losing(board, key, message, start, tmp_path):
    (tmp_path / "board").write_text(str(board))
    terminal = start("play", "--from", tmp_path / "board", "--seed", 0)
    terminal.expect_game(started(board))
    terminal.press(key)
    terminal.expect(message)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("game-4x4.json", Game2048().to_json()[:99], b"EOF"),
        ("game-4x4.json", (DATA / "original-save.json").read_text(), b"--from"),
        ("best.json", "[", b"damaged"),
    ],
    ids=["save", "original", "best"],
)
def test_what_cannot_be_read_is_never_overwritten(name, content, cause, start, tmp_path):
    (tmp_path / "game2048").mkdir()
    (path := tmp_path / "game2048" / name).write_text(content)
    terminal = start("play", "--new")
    assert terminal.end() == 1
    assert cause in terminal.written
    assert path.read_text() == content


def test_version_1_best_scores_open(start, tmp_path):
    (tmp_path / "game2048").mkdir()
    shutil.copy(DATA / "best-v1.json", path := tmp_path / "game2048" / "best.json")
    terminal = start("play")
    terminal.expect(f"Best: {json.loads(path.read_text())['scores']['4x4']:,}")


def test_watching_an_agent_and_then_its_replay(start, tmp_path):
    terminal = start("watch", "greedy", "--seed", 1, "--speed", 1000, "--save", tmp_path / "game")
    terminal.expect("The end.")
    assert terminal.end("q") == 0
    actions = Replay.load(tmp_path / "game").actions
    assert stepped(*actions).done

    terminal = start("watch", tmp_path / "game", "--speed", 0.001)
    terminal.expect_game(stepped())
    terminal.press(RIGHT * 5 + LEFT)
    terminal.expect("Paused.")
    terminal.expect_game(stepped(*actions[:4]))
    terminal.press("+" * 12 + " ")
    terminal.expect_game(stepped(*actions))
    assert terminal.end("\x1b") == 0


def test_each_rule_set_has_a_save_and_a_best_score_of_its_own(start, tmp_path):
    (tmp_path / "board").write_text("2 2 4 8\n0 0 0 0\n0 0 0 0\n0 0 0 0")
    terminal = start("play", "--rules", "combo", "--from", tmp_path / "board")
    terminal.expect("Streak: 0 of 3")
    terminal.press(LEFT + "h")
    terminal.expect("Streak: 1 of 3")
    terminal.expect("Hint (greedy)")
    assert terminal.end("q") == 0
    folder = tmp_path / "game2048"
    assert json.loads((folder / "best.json").read_text())["scores"] == {"4x4-combo": 2}
    assert Game2048.from_json((folder / "game-4x4-combo.json").read_text()).score == 2
