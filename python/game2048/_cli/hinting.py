"""`game2048 hint`."""

import json
import math
from typing import Any

from .._arrays import decode, legal_moves
from .._controller import ask_agent
from .._env import Game2048
from .._rules import Action, Rules, checked_rules
from .._views import text
from . import choosing, options, positions


def add_to(commands: options.Commands) -> None:
    add = options.add_command(
        commands,
        "hint",
        run,
        "give the best move for a board",
        "hint board.txt",
        "hint save.json --agent agent.safetensors --depth 3",
        "hint < board.txt",
    )
    add(
        "source",
        nargs="?",
        default="-",
        metavar="FILE",
        help="a typed board, a saved game or the original game's save; - is standard input",
    )
    add("--agent", default="expectimax", help=choosing.HELP)
    choosing.add_options(add)
    add("--json", dest="as_json", action="store_true", help="print the result as JSON")


def run(source: str, agent: str, as_json: bool, **choice: Any) -> None:
    position = positions.read(source)
    board = position.board if isinstance(position, Game2048) else position
    if not board.any():
        raise ValueError("the board has no tile")
    exponents, hint = decode(board, "values", size=board.shape), None
    if legal_moves(exponents).any():
        adviser = choosing.choose(agent, (len(board), len(board[0])), **choice)
        if isinstance(position, Game2048):
            rules = Rules(**position._rules())
            if rules != checked_rules(adviser.rules):
                raise ValueError(f"the game has {rules}, and the agent plays by other rules")
        hint = ask_agent(adviser, exponents)

    if as_json:
        values = hint and [v if math.isfinite(v) else None for v in hint.values or ()]
        action, move = (int(hint.action), hint.action.name.lower()) if hint else (None, None)
        print(
            json.dumps({"board": board.tolist(), "action": action, "move": move, "values": values})
        )
        return
    print(text.draw(exponents, 80, 0, colour=False), end="\n\n")
    if hint is None:
        print("No move is left: the game is over.")
        return
    print(f"Best move: {hint.action.name.lower()}")
    for each, label in zip(Action, hint.labels(), strict=True):
        print(f"  {each.name.lower():<6}{label:>12}")
