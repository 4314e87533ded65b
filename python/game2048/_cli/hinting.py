"""`game2048 hint`."""

import json
import math
from typing import Any

from .._games.game2048.arrays import decode, legal_moves
from .._games.game2048.envs import Game2048
from .._games.game2048.rules import Action, Rules
from .._play.controller import ask_agent
from .._views import text
from .._views.palette import Snapshot
from . import agent_choice, options, positions


def add_to(commands: options.Commands) -> None:
    add = options.add_command(
        commands,
        "hint",
        run,
        "Suggest the best move for a 2048 board.",
        "hint board.txt",
        "hint save.json --agent agent.safetensors --depth 3",
        "hint < board.txt",
    )
    add(
        "source",
        nargs="?",
        default="-",
        metavar="FILE",
        help="Read the board from this file: a typed board, a saved game, or a save of the "
        "original browser game. A dash stands for standard input.",
    )
    add("--agent", help=f"Ask this agent: {agent_choice.HELP}. {agent_choice.USUAL}")
    options.add_rules(add, "the rules of the saved game or the trained agent, or else classic")
    agent_choice.add_options(add)
    options.add_outputs(add)


def run(source: str, agent: str | None, rules: Rules | None, as_json: bool, **choice: Any) -> None:
    position = positions.read(source, rules)
    if isinstance(position, Game2048):
        board, rules = position.board, position._rule_set
    else:
        board = position
    if not board.any():
        raise ValueError("The board has no tile, so there is no move to suggest.")
    exponents, hint = decode(board, "values", size=board.shape), None
    if legal_moves(exponents).any():
        size = len(board), len(board[0])
        adviser = agent_choice.choose(agent or agent_choice.usual(rules), size, rules, **choice)
        if rules:
            adviser = adviser._fitted(Game2048(size, rules=rules))
        hint = ask_agent(adviser, exponents)
    best = hint and Action(hint.action).name.lower()

    if as_json:
        values = hint and [v if math.isfinite(v) else None for v in hint.values or ()]
        print(
            json.dumps(
                {
                    "board": board.tolist(),
                    "action": hint and hint.action,
                    "move": best,
                    "values": values,
                }
            )
        )
        return
    print(text.draw(Snapshot("2048", exponents, 0), 80, 0, colour=False), end="\n\n")
    if hint is None:
        print("No move is left: the game is over.")
        return
    print(f"Best move: {best}")
    for each, label in zip(Action, hint.labels(), strict=True):
        print(f"  {each.name.lower():<6}{label:>12}")
