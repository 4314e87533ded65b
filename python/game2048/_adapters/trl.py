"""The text game in TRL's form: every public method but `reset` and `get_reward` is a tool."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from .._common.types import Size
from ..text import TextGame2048
from ..text._prompts import rules_in_words

_HOW_TO_PLAY = (
    "Call the tool `move` for each move, until the game ends. Wait for the new board each time: "
    "a second call in one turn earns nothing, and ends the game."
)


@dataclass
class _Earnings:
    """The rewards of one game, up to the first move that was made without seeing the board."""

    rewards: list[float] = field(default_factory=list)
    is_closed: bool = False


class _Reply(str):
    """The tool's reply, which notices when it is shown.

    TRL tells a tool nothing of turns. It runs all the calls of a turn, and then takes `str` of each
    reply for the model. So any move made between a reply and its `str` was made blind.
    """

    earnings: _Earnings
    moves: int

    def __str__(self) -> str:
        if len(self.earnings.rewards) > self.moves:
            del self.earnings.rewards[self.moves :]
            self.earnings.is_closed = True
        return super().__str__()


class Environment:
    """A game that a model plays by calling the tool `move`, once in each turn.

    It takes the arguments of `TextGame2048`. To set them, give TRL a `functools.partial`.
    """

    def __init__(self, size: Size = 4, **arguments: Any) -> None:
        self._env = TextGame2048(size, **arguments)
        self._earnings = _Earnings()

    def reset(self, seed: int | None = None, board: ArrayLike | None = None, **row: Any) -> str:
        """Start a game from a dataset's row, and return the text that TRL adds to its prompt.

        With a column `seed`, all the completions of a group play the same game. A column `board`
        gives the position to start from.
        """
        if isinstance(row.get("prompt"), str):
            raise TypeError(
                "a row's prompt must be a list of chat messages, because TRL offers tools only in "
                "a chat. To start games from puzzles, use dataset.remove_columns('prompt')."
            )
        prompt, _info = self._env.reset(
            seed=seed, options={} if board is None else {"board": board}
        )
        self._earnings = _Earnings()
        return f"\n\n{rules_in_words(self._env.game)}\n{_HOW_TO_PLAY}\n\n{prompt}"

    # TRL shows this docstring to the model.
    def move(self, direction: str) -> str:
        """Slide all tiles in one direction.

        Args:
            direction: One of up, right, down and left.

        Returns:
            The new board and its legal moves.
        """
        if self._env.done or self._earnings.is_closed:
            return "The game is over."
        prompt, reward, *_ = self._env.step(str(direction))
        # Regrets alone are never positive, so a model would learn to make no move at all.
        self._earnings.rewards.append(reward + 1 if self._env._pays_regret else reward)
        reply = _Reply(prompt)
        reply.earnings, reply.moves = self._earnings, len(self._earnings.rewards)
        return reply

    def get_reward(self) -> float:
        """The sum of the game's rewards. Under `reward="regret"`, each move earns 1 more."""
        return sum(self._earnings.rewards, 0.0)
