"""2048: its environments, rule sets, array functions, typed boards and looks."""

from ..._envs.registry import register
from .envs import Game2048, VecGame2048
from .theme import THEME

__all__ = ["Game2048", "VecGame2048"]

register(Game2048, VecGame2048, THEME)
