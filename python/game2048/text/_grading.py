"""Scoring a model's answers to puzzles."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._common.numbers import as_floats
from ..agents._statistics import quantile
from ._answers import parse_move
from ._teachers import ILLEGAL_REWARD

# Text, or the messages of a chat.
Answer: TypeAlias = str | Sequence[Mapping[str, Any]] | None


@dataclass(frozen=True, repr=False)
class Grade:
    """What `grade` found. It prints as a short report.

    Attributes:
        count: The number of puzzles.
        mean_reward: The mean of the answers' rewards, from -1 to 0.
        interval: Student's 95% interval for the true mean reward.
        best: The share of answers that name a best move.
        illegal: The share that name an illegal move.
        unreadable: The share that name no move, or several.
        random_reward: The mean reward of a random move on these puzzles. A model earns it by
            learning only the form of an answer.
        random_legal_reward: That of a random legal move. Only skill at the game earns more.
    """

    count: int
    mean_reward: float
    interval: tuple[float, float]
    best: float
    illegal: float
    unreadable: float
    random_reward: float
    random_legal_reward: float

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"Mean reward {self.mean_reward:.3f} (95% interval {low:.3f} to {high:.3f}) "
            f"on {self.count:,} puzzles.\n"
            f"Answers: {self.best:.1%} best, {self.illegal:.1%} illegal, "
            f"{self.unreadable:.1%} unreadable.\n"
            f"A random move earns {self.random_reward:.3f}, "
            f"and a random legal move {self.random_legal_reward:.3f}."
        )


def puzzle_reward(completions: Sequence[Answer], rewards: ArrayLike, **_: Any) -> list[float]:
    """The reward of each completion, as one of TRL's `reward_funcs`.

    Args:
        completions: Each is text, or a list of chat messages, of which the last one is read.
        rewards: The `rewards` of each completion's puzzle. TRL passes the dataset's column.
    """
    table = _table(rewards)
    return _earned(table, _moves("completions", completions, len(table))).tolist()  # type: ignore[no-any-return]


def grade(
    respond: Callable[[list[Any]], Iterable[Answer]], puzzles: Iterable[Mapping[str, Any]]
) -> Grade:
    """Have a model answer these puzzles, and report how well it did.

    Args:
        respond: Is called once, with the list of all prompts, and returns an answer for each.
        puzzles: What `puzzles` gave, or a dataset with its columns.
    """
    if not callable(respond):
        raise TypeError(f"respond must be a function from prompts to answers, got {respond!r:.60}")
    rows = list(puzzles)
    if not all(isinstance(row, Mapping) and {"prompt", "rewards"} <= row.keys() for row in rows):
        raise TypeError("puzzles must be a list of dicts with a 'prompt' and 'rewards'")
    if not rows:
        raise ValueError("puzzles must hold at least one puzzle, got none")
    table, count = _table([row["rewards"] for row in rows]), len(rows)
    moves = _moves("the result of respond", respond([row["prompt"] for row in rows]), count)
    earned, legal = _earned(table, moves), table > ILLEGAL_REWARD
    mean, margin = float(earned.mean()), math.inf
    if count > 1:
        margin = quantile(0.95, count - 1) * float(earned.std(ddof=1)) / math.sqrt(count)
    return Grade(
        count=count,
        mean_reward=mean,
        interval=(mean - margin, mean + margin),
        best=float((earned == 0).mean()),
        illegal=float(((earned == ILLEGAL_REWARD) & (moves >= 0)).mean()),
        unreadable=float((moves < 0).mean()),
        random_reward=float(table.mean()),
        random_legal_reward=float(table.mean(1, where=legal).mean()),
    )


def _table(rewards: ArrayLike) -> NDArray[np.float64]:
    table = as_floats("rewards", rewards)
    if table.shape != (0,) and table.shape[1:] != (4,):
        raise ValueError(f"rewards must hold four numbers a puzzle, got shape {table.shape}")
    if not np.isfinite(table).all():
        raise ValueError("rewards must be finite numbers")
    return table.reshape(-1, 4)


def _moves(name: str, answers: Iterable[Answer], count: int) -> NDArray[np.int64]:
    """-1 stands for an unreadable answer."""
    if isinstance(answers, str | Mapping) or not isinstance(answers, Iterable):
        raise TypeError(
            f"{name} must be a list with an answer for each puzzle, got {answers!r:.60}"
        )
    moves = [parse_move(_text(answer)) for answer in answers]
    if len(moves) != count:
        raise ValueError(f"{name} must hold {count} answers, one a puzzle, got {len(moves)}")
    return np.array([-1 if move is None else move for move in moves], np.int64)


def _text(answer: Any) -> Any:
    """The calls or else the text of a chat's last message. `parse_move` refuses all but text."""
    if _holds_dicts(answer) and all(
        each.keys() & {"role", "content", "tool_calls"} for each in answer
    ):
        message = answer[-1] if answer else {}
        if (calls := message.get("tool_calls")) and _holds_dicts(calls):
            arguments = (call.get("function", call).get("arguments") for call in calls)
            return "\n".join(
                each if isinstance(each, str) else json.dumps(each) for each in arguments
            )
        answer = message.get("content")
        if _holds_dicts(answer):
            texts = (part for part in answer if part.get("type") not in ("thinking", "reasoning"))
            return "".join(part.get("text") or "" for part in texts)
    return answer


def _holds_dicts(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(each, Mapping) for each in value)


def _earned(table: NDArray[np.float64], moves: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.where(moves < 0, ILLEGAL_REWARD, table[np.arange(len(table)), moves])
