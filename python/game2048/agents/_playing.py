"""Having an agent or a policy play whole games: what `evaluate` and `rollout` share."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._common.numbers import check_count
from .._common.progress import ProgressBar
from .._common.types import Policy
from .._envs.registry import classes_of, games_that_take
from .._envs.single import SingleEnv
from ._agent import Agent
from ._untrained import Random

MAX_GAMES = 2**24
# They shape a policy's observations. An agent is always shown the plain cells.
OBSERVATION_ARGUMENTS = ("obs", "flatten", "dtype", "mask_in_obs")

# From observations and masks to actions, and to their values if those are wanted.
Decide = Callable[[Any, NDArray[np.bool_]], tuple[Any, Any]]


def check_agent(agent: object) -> None:
    if isinstance(agent, type):
        raise TypeError(f"agent must be an object, not a class: write {agent.__name__}()")
    if isinstance(getattr(agent, "__self__", None), Agent):
        raise TypeError("agent must be the agent itself, not one of its methods")
    if not isinstance(agent, Agent) and not callable(agent):
        raise TypeError(
            "agent must be one of game2048.agents or a function policy(obs, mask), "
            f"got {type(agent).__name__}"
        )


def make_env(agent: Agent | Policy, game: str | None, arguments: dict[str, Any]) -> SingleEnv:
    """An environment with these arguments, and else those of the game that the agent is for."""
    check_agent(agent)
    if game is None:
        game = agent.game if isinstance(agent, Agent) else "2048"
    single = classes_of(game).single
    for argument in arguments:
        if (owners := games_that_take(argument)) and game not in owners:
            raise TypeError(f"{argument} needs game={' or '.join(map(repr, owners))}")
    if arguments.get("record"):
        raise TypeError("record does not apply here: rollout(...).replay(g) gives game g's replay")
    if isinstance(agent, Agent) and game == agent.game:
        arguments = agent._env_arguments() | arguments
    env = single(**arguments)
    env._check_episodes_end()
    return env


def without_observation(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: each for name, each in arguments.items() if name not in OBSERVATION_ARGUMENTS}


def play_games(
    agent: Agent | Policy, env: SingleEnv, title: str, request: dict[str, Any]
) -> dict[str, NDArray[Any]]:
    """Flat arrays about the games. `request` holds the arguments that `rollout` has."""
    games, transitions = request["games"], request["transitions"]
    if transitions is None:
        check_count("games", games, 1, MAX_GAMES)
    else:
        check_count("transitions", transitions, 1, 2**53)
    check_count("first_game", request["first_game"], 0, MAX_GAMES - int(games or 1))

    if isinstance(agent, Agent):
        if env.render_mode == "human":
            warnings.warn("an agent's games are not shown: see game2048.play", stacklevel=3)
        env = type(env)(**without_observation(env._arguments()))
        player = _player(agent._fitted(env), request["action_values"], request["threads"])
    elif request["action_values"]:
        raise ValueError("action_values needs an agent: a function gives only its actions")
    else:
        player = _checked(lambda obs, masks: (agent(obs, masks), None))
        if env.render_mode == "human":
            player = _showing_the_first_game(player, env, request)
    with ProgressBar(title, games or transitions, request["progress"]) as bar:
        return _core.play_games(env, player, request | {"progress": bar.update})


def _player(agent: Agent, wants_values: bool, threads: int | None) -> _core.Agent | Decide | None:
    """The quickest form of the agent that the engine takes. None plays random legal moves."""
    if not agent._overrides("act", "action_values"):
        if isinstance(agent._native, _core.Agent):
            return agent._native
        if isinstance(agent, Random):
            return None

    def decide(positions: NDArray[np.uint8], _masks: object) -> tuple[Any, Any]:
        if agent._overrides("act"):
            values = (
                agent._checked_action_values(positions, threads, False) if wants_values else None
            )
            return agent.act(positions), values
        values = agent._checked_action_values(positions, threads, False)
        return values.argmax(-1), values

    return _checked(decide)


def _checked(decide: Decide) -> Decide:
    def checked(obs: Any, masks: NDArray[np.bool_]) -> tuple[Any, Any]:
        wanted = (len(masks),)
        answer, values = decide(obs, masks)
        actions = np.asarray(answer.cpu() if hasattr(answer, "cpu") else answer)
        if actions.dtype.kind not in "iu":
            raise TypeError(f"the policy must return integer actions, got dtype {actions.dtype}")
        if actions.shape != wanted:
            raise ValueError(
                f"the policy gets a batch, and must return one action for each game: "
                f"shape {wanted}, got {actions.shape}"
            )
        return actions, values

    return checked


def _showing_the_first_game(decide: Decide, env: SingleEnv, request: dict[str, Any]) -> Decide:
    """Repeats its moves in `env`, which shows them. It is first in each batch while it lasts."""
    if request["epsilon"] or request["start_boards"] is not None:
        raise ValueError("render_mode='human' does not go with epsilon or start_boards")
    env.reset(seed=_core.game_seeds(request["seed"], request["first_game"] + 1)[-1])

    def shown(obs: Any, masks: NDArray[np.bool_]) -> tuple[Any, Any]:
        actions, values = decide(obs, masks)
        if not env.done:
            env.step(actions[0])
        return actions, values

    return shown
