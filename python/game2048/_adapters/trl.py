"""The text game in TRL's form: every public method but `reset` and `get_reward` is a tool."""

from typing import Any

from numpy.typing import ArrayLike

from .._common.types import Size
from ..text import TextGame2048
from ..text._prompts import rules_in_words


class Environment:
    """A game that a model plays by calling the tool `move`.

    It takes the arguments of `TextGame2048`. To set them, give TRL a `functools.partial`.
    """

    def __init__(self, size: Size = 4, **arguments: Any) -> None:
        self._env = TextGame2048(size, **arguments)
        self._total = 0.0

    def reset(self, seed: int | None = None, board: ArrayLike | None = None, **_: Any) -> str:
        """Start a game from a dataset's row, and return the text that TRL adds to its prompt.

        With a column `seed`, all the completions of a group play the same game. A column `board`
        gives the position to start from.
        """
        prompt, _info = self._env.reset(
            seed=seed, options={} if board is None else {"board": board}
        )
        self._total = 0.0
        rules = rules_in_words(self._env.game)
        return f"\n\n{rules}\nCall the tool `move` for each move, until the game ends.\n\n{prompt}"

    # TRL shows this docstring to the model.
    def move(self, direction: str) -> str:
        """Slide all tiles in one direction.

        Args:
            direction: One of up, right, down and left.

        Returns:
            The new board and its legal moves.
        """
        if self._env.done:
            return "The game is over."
        prompt, reward, *_ = self._env.step(str(direction))
        # Regrets alone are never positive, so a model would learn to make no move at all.
        self._total += reward + 1 if self._env._pays_regret else reward
        return prompt

    def get_reward(self) -> float:
        """The sum of the game's rewards. Under `reward="regret"`, each move earns 1 more."""
        return self._total
