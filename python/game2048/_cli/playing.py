"""`game2048 play`."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path

from .._controller import Controller
from .._env import Game2048
from .._extras import require
from .._files import check_writable
from .._rules import Action, Rules
from ..agents import Expectimax
from . import keeping, options, positions

HELP = "Arrows or WASD move, U undoes, R restarts, H hints, Q quits."


def add_to(commands: options.Commands) -> None:
    add = options.add_command(
        commands,
        "play",
        run,
        "play in the terminal; each move is saved, and the next run goes on from it",
        "play",
        "play --size 5 --new",
        "play mine.json --from board.txt",
    )
    add(
        "path",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="the save (default: one for each size, in your data folder)",
    )
    add("--size", type=options.size, help="of the board, as 4 (the default) or 3x5")
    add("--new", action="store_true", help="start a new game in the saved one's place")
    add("--seed", type=options.seed, help="start a new game with this seed")
    add(
        "--from",
        dest="source",
        metavar="POSITION",
        help="start from a typed board, or a save of the original game",
    )


def run(
    path: Path | None, size: tuple[int, int] | None, new: bool, seed: int | None, source: str | None
) -> None:
    for module in ("prompt_toolkit", "platformdirs"):
        require(module, "terminal")
    from . import screen

    is_new = new or seed is not None or source is not None
    if path and path.exists() and is_new and not new:
        raise ValueError(f"{path} exists: add --new to start a game in its place")
    game = _new_game(size, seed, source)
    path = path or keeping.folder() / f"game-{_size_of(game)}.json"
    saved = keeping.load_game(path) if path.exists() else None
    game = game if is_new or saved is None else saved
    if size and size != game.board.shape:
        raise ValueError(
            f"--size {size[0]}x{size[1]} does not fit the game, which is {_size_of(game)}"
        )
    check_writable(path)
    best, status = keeping.best_scores().get(_size_of(game), 0), ""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise ValueError("play needs a terminal")

    previous = keeping.set_aside(saved) if saved and is_new else None
    game._set_render_mode(None)
    controller = Controller(game, Expectimax(rules=Rules(**game._rules())))

    def change(attempt: Callable[[], bool | None], failure: str = "", success: str = "") -> None:
        nonlocal best, status
        had_won = game.won
        if attempt() is False:
            status = failure
            return
        status = (
            f"You reached {game._target()}! Keep going." if game.won and not had_won else success
        )
        keeping.save_game(game, path)
        if game.score > best:
            best = keeping.raise_best_score(_size_of(game), game.score)

    def restart() -> None:
        nonlocal previous
        previous = keeping.set_aside(game) or previous
        controller.restart()

    def hint() -> None:
        nonlocal status
        status = "" if game.done else f"Hint: {controller.choose().name.lower()}"

    def scene() -> screen.Scene:
        header = f"Score: {game.score:,}   Best: {max(best, game.score):,}   Moves: {game.moves:,}"
        ending = "Game over. R restarts, and U undoes."
        return screen.Scene(header, game._exponents(), ending if game.done else status)

    keys: dict[str, Callable[[], None]] = {
        "u": lambda: change(controller.undo, failure="Nothing to undo."),
        "r": lambda: change(restart, success="A new game. U brings the last one back."),
        "h": hint,
    }
    for action, letter in zip(Action, "wdsa", strict=True):
        move = functools.partial(controller.move, action)
        keys[letter] = keys[action.name.lower()] = functools.partial(change, move)
    screen.run(scene, keys, HELP)
    keeping.save_game(game, path)
    print(f"Score {game.score:,}, best {max(best, game.score):,}. The game is saved in {path}")
    if previous:
        print(f"The game that you left is in {previous}")


def _size_of(game: Game2048) -> str:
    return "x".join(map(str, game.board.shape))


def _new_game(size: tuple[int, int] | None, seed: int | None, source: str | None) -> Game2048:
    if source is None:
        game = Game2048(size or 4)
        game.reset(seed=seed)
        return game
    position = positions.read(source)
    if isinstance(position, Game2048):
        return position if seed is None else position.clone(seed)
    game = Game2048(position.shape)
    game.reset(seed=seed, options={"board": position})
    return game
