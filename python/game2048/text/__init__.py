"""2048 for language models: a game in text, and puzzles with a reward for every move."""

from .._common import pickles as _pickles
from ._answers import parse_move
from ._env import TextGame2048
from ._grading import Grade, grade, puzzle_reward
from ._puzzles import puzzles

__all__ = ["Grade", "TextGame2048", "grade", "parse_move", "puzzle_reward", "puzzles"]

_pickles.claim_exports(__name__)
