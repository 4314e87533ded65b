"""The way to the widget, which loads its library only when it is asked for."""

from typing import TYPE_CHECKING, Any

import gymnasium

from .._common.extras import require
from .._common.types import Policy
from ..agents import Agent
from .controller import Controller

if TYPE_CHECKING:
    from .widget import GameWidget


def play(
    env: gymnasium.Env[Any, Any] | None = None, agent: Agent | Policy | None = None
) -> "GameWidget":
    """A game to play in a notebook, with keys, the mouse or a finger. It needs the extra `widget`.

    The widget's `env` is the game, and the picture follows when code steps it.

    Args:
        env: A `Game2048` or a `Match3`, which is recorded from now on, for Undo and `replay()`.
            Its wrappers are passed by. The default is a new game, the one that the agent is for.
        agent: For hints and autoplay: one of `game2048.agents`, or a `policy(obs, mask)` as
            `evaluate` takes it, which gets a batch of one.
    """
    require("anywidget", "widget")
    from .widget import GameWidget

    return GameWidget(Controller(env, agent))
