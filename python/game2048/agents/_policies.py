"""Whole games whose moves the user's Python chooses."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._envs.single import SingleEnv

# From observations, masks and the games' numbers to actions, and to their values if wanted.
Decide = Callable[[Any, NDArray[np.bool_], NDArray[np.int64]], tuple[Any, Any]]


def play_policy(env: SingleEnv, request: _core.PlayRequest, decide: Decide) -> _core.Games:
    """Under `render_mode="human"`, `env` shows the first game, which leads each batch."""
    is_shown = env.render_mode == "human"
    if is_shown:
        if request.epsilon or request.start_boards is not None or request.spawn is not None:
            raise ValueError("render_mode='human' does not go with epsilon, start_boards or spawn")
        env.reset(seed=_core.game_seeds(request.seed, request.first_game + 1)[-1])

    def checked(obs: Any, masks: NDArray[np.bool_], ids: NDArray[np.int64]) -> tuple[Any, Any]:
        games = len(masks)
        answer, values = decide(obs, masks, ids)
        actions = np.asarray(answer.cpu() if hasattr(answer, "cpu") else answer)
        if actions.dtype.kind not in "iu":
            raise TypeError(f"the policy must return integer actions, got dtype {actions.dtype}")
        if actions.shape != (games,):
            raise ValueError(
                f"the policy gets a batch, and must return one action for each game: "
                f"shape {(games,)}, got {actions.shape}"
            )
        if is_shown and not env.done:
            env.step(actions[0])
        return actions, values

    return _core.play_policy(env, request, checked)
