"""`game2048 play`."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path

from .._common.checkpoints import Checkpoints, sole_writer
from .._common.console import is_terminal
from .._common.extras import require
from .._common.signals import ending_as_ctrl_c
from .._games.game2048.envs import Game2048
from .._games.game2048.rules import Action, Rules, spelled
from .._play.controller import Controller
from . import agent_choice, options, positions, saved_games

HELP = "Arrows or WASD move, U undoes, R restarts, H hints, Q quits."


def add_to(commands: options.Commands) -> None:
    add = options.add_command(
        commands,
        "play",
        run,
        "Play 2048 in the terminal. Each move is saved, and the next run continues the game.",
        "play",
        "play --size 5 --rules chain --new",
        "play mine.json --from board.txt",
    )
    add(
        "path",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="Save the game in this file. By default, each board size and rule set has its own "
        "file in your user data folder.",
    )
    options.add_size(add)
    options.add_rules(add)
    add("--new", action="store_true", help="Start a new game in place of the saved one.")
    add("--seed", type=options.seed, help="Start a new game with this seed.")
    add(
        "--from",
        dest="source",
        metavar="POSITION",
        help="Start from this file: a typed board, or a save of the original browser game.",
    )


def run(
    path: Path | None,
    size: tuple[int, int] | None,
    rules: Rules | None,
    new: bool,
    seed: int | None,
    source: str | None,
) -> None:
    require("prompt_toolkit", "terminal")
    is_new = new or seed is not None or source is not None
    if path and path.exists() and is_new and not new:
        raise ValueError(f"{path} already exists. Add --new to start a game in its place.")
    game = _new_game(size, rules, seed, source)
    path = path or saved_games.folder() / f"game-{_variant(game)}.json"
    with sole_writer(path), ending_as_ctrl_c():
        saved = saved_games.load_game(path) if path.exists() else None
        game = game if is_new or saved is None else saved
        if size and size != game.board.shape:
            raise ValueError(
                f"--size {size[0]}x{size[1]} does not fit the game, which is {_size_of(game)}."
            )
        positions.check_rules(game, rules)
        best = saved_games.best_scores().get(_variant(game), 0)
        if not (is_terminal(sys.stdin) and is_terminal(sys.stdout)):
            raise ValueError("The play command needs a terminal for its input and its output.")
        _play(game, path, best, saved_games.set_aside(saved, path) if saved and is_new else None)


def _play(game: Game2048, path: Path, best: int, previous: Path | None) -> None:
    from . import screen

    status, checkpoints = "", Checkpoints(path)
    game._set_render_mode(None)
    adviser = agent_choice.usual(game._rule_set)
    controller = Controller(game, agent_choice.choose(adviser))

    def save() -> None:
        nonlocal best
        checkpoints.save(functools.partial(saved_games.save_game, game))
        if game.score > best:
            best = saved_games.raise_best_score(_variant(game), game.score)

    def change(attempt: Callable[[], bool | None], failure: str = "", success: str = "") -> None:
        nonlocal status
        had_won = game.won
        if attempt() is False:
            status = failure
            return
        status = (
            f"You reached {game._saved_settings()['target']}! Keep going."
            if game.won and not had_won
            else success
        )
        try:
            save()
        except OSError as error:
            status = f"Warning: {error.strerror}"

    def restart() -> None:
        nonlocal previous, status
        try:
            previous = saved_games.set_aside(game, path) or previous
        except OSError as error:
            status = f"Could not set this game aside, so it goes on: {error.strerror}."
        else:
            change(controller.restart, success="A new game. U brings the last one back.")

    def hint() -> None:
        nonlocal status
        kind = "Hint (greedy)" if adviser == "greedy" else "Hint"
        status = "" if game.done else f"{kind}: {Action(controller.choose()).name.lower()}"

    def scene() -> screen.Scene:
        header = f"Score: {game.score:,}   Best: {max(best, game.score):,}   Moves: {game.moves:,}"
        ending = "Game over. R restarts, and U undoes."
        return screen.Scene(
            header + game._counter_text(), game._snapshot(), ending if game.done else status
        )

    keys: dict[str, Callable[[], None]] = {
        "u": lambda: change(controller.undo, failure="Nothing to undo."),
        "r": restart,
        "h": hint,
    }
    for action, letter in zip(Action, "wdsa", strict=True):
        move = functools.partial(controller.move, action)
        keys[letter] = keys[action.name.lower()] = functools.partial(change, move)
    try:
        screen.run(scene, keys, HELP)
    finally:
        save()
    print(f"Score {game.score:,}, best {max(best, game.score):,}. The game is saved in {path}")
    if previous:
        print(f"The game that you left is in {previous}")


def _size_of(game: Game2048) -> str:
    return "x".join(map(str, game.board.shape))


def _variant(game: Game2048) -> str:
    """What scores are compared within, such as "4x4" or "4x4-chain"."""
    return _size_of(game) + ("" if game._rule_set == Rules() else f"-{spelled(game._rule_set)}")


def _new_game(
    size: tuple[int, int] | None, rules: Rules | None, seed: int | None, source: str | None
) -> Game2048:
    if source is None:
        game = Game2048(size or 4, rules=rules or Rules())
        game.reset(seed=seed)
        return game
    position = positions.read(source, rules)
    if isinstance(position, Game2048):
        return position if seed is None else position.clone(seed)
    game = Game2048(position.shape, rules=rules or Rules())
    game.reset(seed=seed, options={"board": position})
    return game
