"""`game2048 watch`."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._common.checkpoints import sole_writer
from .._common.console import is_terminal
from .._common.extras import require
from .._common.signals import ending_as_ctrl_c, uninterrupted
from .._envs.registry import classes_of
from .._envs.replay import Replay
from .._play.controller import Controller
from .._views import text
from .._views.palette import Snapshot
from . import agent_choice, options

HELP = "Space pauses, left and right step, + and - change the speed, Q quits."
FRAME_SECONDS = 1 / 30


def add_to(commands: options.Commands) -> None:
    add = options.add_command(
        commands,
        "watch",
        run,
        "Watch an agent play, or watch a replay, in the terminal.",
        "watch",
        "watch agent.safetensors --speed 100 --save game.json",
        "watch game.json",
    )
    add(
        "source",
        nargs="?",
        metavar="AGENT_OR_REPLAY",
        help=f"Name a replay file or an agent: {agent_choice.HELP}. {agent_choice.USUAL}",
    )
    add("--speed", type=options.positive, default=8.0, help="Show this many moves per second.")
    add("--seed", type=options.seed, help="Seed the agent's game.")
    agent_choice.add_game_options(add)
    agent_choice.add_options(add)
    add(
        "--save",
        type=Path,
        metavar="REPLAY",
        help="Save the agent's game as a replay in this new file.",
    )


class _Recorded:
    def __init__(self, replay: Replay) -> None:
        self._replay, self._moment = replay, 0

    def forward(self) -> bool:
        moved = self._moment < len(self._replay)
        self._moment += moved
        return moved

    def back(self) -> None:
        self._moment = max(self._moment - 1, 0)

    def look(self) -> tuple[str, Snapshot]:
        replay, moment = self._replay, self._moment
        header = f"Score: {replay.scores[moment]:,}   Step: {moment:,} of {len(replay):,}"
        return header, replay._snapshot(moment)


class _Live:
    def __init__(self, controller: Controller) -> None:
        self._controller, self.env = controller, controller.env

    def forward(self) -> bool:
        return not self.env.done and self._controller.move(self._controller.choose())

    def back(self) -> None:
        self._controller.undo()

    def look(self) -> tuple[str, Snapshot]:
        env = self.env
        return f"Score: {env.score:,}   Moves: {env.moves:,}{env._counter_text()}", env._snapshot()


def run(source: str | None, speed: float, save: Path | None, **game_options: Any) -> None:
    if source is None:
        source = agent_choice.usual(game_options["rules"], game_options["game"])
    if _in_terminal():
        require("prompt_toolkit", "terminal")
    if save and save.exists():
        raise ValueError(f"{save} already exists. Give --save the name of a new file.")
    game: _Recorded | _Live
    if _is_replay(source):
        if unused := options.given(save=save, **game_options):
            raise ValueError(f"{options.flag(next(iter(unused)))} is for an agent, not a replay.")
        game = _Recorded(Replay.load(source))
        _watch(game, speed)
    else:
        with sole_writer(save) if save else contextlib.nullcontext(), ending_as_ctrl_c():
            game = _Live(_start(source, **game_options))
            try:
                _watch(game, speed)
            finally:
                if save:
                    with uninterrupted(f"saving {save}"):
                        game.env.replay().save(save)
    header, snapshot = game.look()
    print(f"{header}\n{text.draw(snapshot, 80, 0, colour=False)}")


def _in_terminal() -> bool:
    return is_terminal(sys.stdin) and is_terminal(sys.stdout)


def _watch(game: _Recorded | _Live, speed: float) -> None:
    if _in_terminal():
        _show(game, speed)
    else:
        while game.forward():
            pass


def _is_replay(source: str) -> bool:
    if source in agent_choice.AGENTS or not Path(source).is_file():
        return False
    with Path(source).open("rb") as file:
        # Weights begin with their header's length, in eight bytes, and then its brace.
        return file.read(9)[4:] != b"\0\0\0\0{" and Path(source).suffix != ".safetensors"


def _start(name: str, seed: int | None, **choice: Any) -> Controller:
    agent, arguments = agent_choice.choose_with_game(name, **choice)
    env = classes_of(agent.game).single(**agent._env_arguments() | arguments)
    env.reset(seed=seed)
    return Controller(env, agent)


def _show(game: _Recorded | _Live, speed: float) -> None:
    from . import screen

    playing, ended = True, False

    def step(forward: bool) -> None:
        nonlocal playing, ended
        playing, ended = False, forward and not game.forward()
        if not forward:
            game.back()

    def toggle() -> None:
        nonlocal playing
        playing = not playing

    def scale(factor: float) -> None:
        nonlocal speed
        speed = min(max(speed * factor, 0.25), 16_384)

    def scene() -> screen.Scene:
        status = "The end." if ended else f"{speed:,g} moves a second" if playing else "Paused."
        return screen.Scene(*game.look(), status)

    async def advance(redraw: Callable[[], None]) -> None:
        nonlocal ended
        owed, last = 0.0, time.monotonic()
        while True:
            await asyncio.sleep(FRAME_SECONDS / 4)
            now = time.monotonic()
            # A slow agent runs up no debt, and leaves time for the keys.
            owed, last = min(owed + (now - last) * speed, 1 + speed * FRAME_SECONDS), now
            while playing and not ended and owed >= 1 and time.monotonic() < now + FRAME_SECONDS:
                owed, ended = owed - 1, not game.forward()
                redraw()

    keys = {" ": toggle, "left": lambda: step(False), "right": lambda: step(True)}
    keys |= {"+": lambda: scale(2), "=": lambda: scale(2), "-": lambda: scale(0.5)}
    screen.run(scene, keys, HELP, advance)
