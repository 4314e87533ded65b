"""What a model reads: the rules, and a position."""

import json
from collections.abc import Sequence
from typing import Literal, TypeAlias

from .._games.game2048.envs import Game2048
from .._games.game2048.rules import Action

Format: TypeAlias = Literal["grid", "json", "markdown"]
Board: TypeAlias = list[list[int]]

MOVE_NAMES = [action.name.lower() for action in Action]
ANSWER_FORM = (
    "End your answer with one move, which is up, right, down or left, between <move> and </move>."
)


def _grid(board: Board) -> str:
    return "\n".join(" ".join([str(tile or ".") for tile in row]) for row in board)


def _table(board: Board) -> str:
    columns = len(board[0])
    rows = ("| " + " | ".join([str(tile or ".") for tile in row]) + " |" for row in board)
    return "\n".join(["", "| " * columns + "|", "|---" * columns + "|", *rows, ""])


def check_format(format: object) -> None:
    if format not in ("grid", "json", "markdown"):
        raise ValueError(f"format must be 'grid', 'json' or 'markdown', got {format!r:.60}")


def prompt(format: Format, board: Board, legal: Sequence[object], **facts: int | str) -> str:
    """The position, with these facts about it. It asks for a move, unless none is legal."""
    moves = [name for name, is_legal in zip(MOVE_NAMES, legal, strict=True) if is_legal]
    if format == "json":
        question = {"question": "Which move is best?"} if moves else {}
        return json.dumps(
            {"game": "2048", **facts, "board": board, "legal_moves": moves} | question
        )
    # `parse_board` never takes a line that begins with a label for a row.
    lines = ["Game: 2048", *(f"{name.title()}: {fact}" for name, fact in facts.items())]
    lines.append(_grid(board) if format == "grid" else _table(board))
    if moves:
        lines.append(f"Question: Which legal move is best ({', '.join(moves)})?")
    return "\n".join(lines)


def rules_in_words(game: Game2048) -> str:
    """The rules and the limits that this game was made with."""
    (rows, columns), rules, settings = game._board_shape, game._rule_set, game._arguments()
    fours = rules.four_probability
    new_tile = f"a 4 with probability {fours:g}, and otherwise a 2" if fours else "a 2"
    sentences = [
        f"You are playing 2048 on a board of {rows} rows and {columns} columns.",
        "The top row is shown first, and a dot or a 0 is an empty cell.",
        "A move slides all tiles up, right, down or left, as far as they go.",
        "Two equal tiles that meet merge into their sum, and "
        f"{'half of that' if rules.half_points else 'that'} is added to your score.",
        "A tile that was just made merges again with an equal tile that arrives behind it."
        if rules.chain_merges
        else "A tile merges at most once in a move.",
        f"After a move, a new tile appears on a random empty cell. It is {new_tile}."
        if game._spawn is None
        else "After a move, a 2 or a 4 is placed on an empty cell, and not always by chance.",
    ]
    if rules.combo:
        sentences.append(
            "A move that merges tiles brings no new tile, unless it makes your streak of such "
            f"moves {rules.combo} long: then it brings a 4. Any new tile resets the streak."
        )
    penalty = " and ends the game" if settings["illegal"] == "terminate" else ""
    sentences.append(f"A move that changes nothing is illegal{penalty}.")
    if settings["max_episode_steps"]:
        sentences.append(f"You have at most {settings['max_episode_steps']} turns.")
    sentences.append("The game ends when no move is legal.")
    sentences.append(
        f"You win by making the tile {settings['target']}, which also ends the game."
        if settings["stop_at_target"]
        else "Score as many points as you can."
    )
    return " ".join(sentences)
