"""An environment's arguments, once the engine has checked them."""

import json
from dataclasses import dataclass, field

from .._common.types import Encoding
from .._games.game2048 import Game2048
from .._games.game2048.rules import Rules


@dataclass(frozen=True)
class Settings:
    """Equal arguments give equal objects, so that they share their compiled functions."""

    size: tuple[int, int]
    rules: Rules
    obs: Encoding
    flatten: bool
    float32: bool
    reward: str | tuple[float, ...]
    illegal: str
    illegal_reward: float
    max_illegal: int | None
    target: int
    stop_at_target: bool
    max_episode_steps: int | None
    autoreset: bool
    saved: str = field(repr=False)
    """All but `autoreset`, as the JSON that the engine reads."""

    @classmethod
    def of(cls, model: Game2048, autoreset: bool) -> "Settings":
        saved = model._saved_settings()
        if saved["illegal"] == "raise":
            raise ValueError(
                "illegal must be 'noop' or 'terminate', got 'raise': nothing can be raised under "
                "jax.jit. State.illegal shows the illegal moves."
            )
        if (saved["max_episode_steps"] or 0) >= 2**32:
            raise ValueError(
                f"max_episode_steps must be below 2**32 in JAX, got {saved['max_episode_steps']}"
            )
        reward, presentation = saved["reward"], saved["presentation"]
        limits = ("illegal", "illegal_reward", "max_illegal", "max_episode_steps")
        return cls(
            size=tuple(saved["size"]),
            rules=Rules(**saved["rules"]),
            reward=reward if isinstance(reward, str) else tuple(reward["table"]),
            autoreset=autoreset,
            saved=json.dumps(saved),
            **{name: presentation[name] for name in ("obs", "flatten", "float32")},
            **{name: saved[name] for name in (*limits, "target", "stop_at_target")},
        )
