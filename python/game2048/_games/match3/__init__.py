"""Match-3: its environments, baselines and looks."""

from ..._envs.registry import register
from .envs import Match3, VecMatch3
from .theme import THEME

__all__ = ["Match3", "VecMatch3"]

register(Match3, VecMatch3, THEME)
