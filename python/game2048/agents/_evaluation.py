"""Whole games of an agent or a policy: their scores, or all their steps."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._common.progress import ProgressBar
from .._common.types import Policy, Seed
from .._envs.registry import classes_of, games_that_take
from .._envs.single import SingleEnv
from ._agent import Agent, check_agent
from ._policies import play_policy
from ._report import Report
from ._trajectories import Trajectories

# They shape what a policy sees. An agent is always given the plain cells.
_VIEW_ARGUMENTS = ("obs", "flatten", "dtype", "mask_in_obs")


def evaluate(
    agent: Agent | Policy,
    games: int = 1000,
    seed: Seed = 0,
    threads: int | None = None,
    *,
    game: str | None = None,
    first_game: int = 0,
    start_boards: ArrayLike | None = None,
    game_ids: bool = False,
    progress: bool = True,
    **env_arguments: Any,
) -> Report:
    """Play whole games, and report their scores.

    Game `i` uses `game_seeds(seed, games)[i]` and is played to its end, so long games count as
    much as short ones, and the result does not depend on `threads`.

    Args:
        agent: One of `game2048.agents`, or a function `policy(obs, mask) -> actions`. That gets
            the observations and the bool masks of up to 4,096 running games. A new game takes the
            place of each one that ends.
        games: How many games to play.
        seed: Chooses the games. `NTuple.train` draws other ones from the same seed.
        threads: For a native agent. `None` takes every core.
        game: `"2048"` or `"match3"`. The default is the agent's, or else 2048.
        first_game: Skip this many of the seed's games, to shard an evaluation.
        start_boards: Boards of values. Game `i` starts from board `i` modulo their count, with a
            score of 0.
        game_ids: Call the function as `policy(obs, mask, ids)`, for a policy with a memory. `ids`
            holds each row's game number, counted from `first_game`, as int64.
        progress: Show a bar on standard error, once a second has passed.
        env_arguments: Those of `Game2048` or `Match3`. `size`, `rules` and `gravity` default to
            the agent's.
    """
    if isinstance(agent, Agent):
        env_arguments = _without_view(env_arguments)
    env = _make_env(agent, game, env_arguments)
    with ProgressBar("evaluating", games, progress) as bar:
        request = _core.PlayRequest(
            games=games,
            transitions=None,
            seed=seed,
            first_game=first_game,
            start_boards=start_boards,
            epsilon=0,
            spawn=env._spawn,
            keeps_steps=False,
            action_values=False,
            threads=threads,
            progress=bar.update,
        )
        return Report._of_games(env, _play(agent, env, request, game_ids))


def rollout(
    agent: Agent | Policy,
    games: int | None = None,
    *,
    transitions: int | None = None,
    seed: Seed = 0,
    epsilon: float = 0.0,
    action_values: bool = False,
    start_boards: ArrayLike | None = None,
    game_ids: bool = False,
    first_game: int = 0,
    threads: int | None = None,
    progress: bool = True,
    game: str | None = None,
    **env_arguments: Any,
) -> Trajectories:
    """Play whole games, and keep every step.

    With `epsilon=0` they are the very games of `evaluate`, which explains the other arguments.

    Args:
        games: How many games to play. Give this or `transitions`.
        transitions: Play the fewest games that hold this many steps. No game is cut short, since
            that would leave steps without a return, and favour short games.
        epsilon: The share of moves that are a uniformly chosen legal one.
        action_values: Also keep the agent's action values for each step.
    """
    if (games is None) == (transitions is None):
        raise ValueError("give either games or transitions, to say how much to play")
    env = _make_env(agent, game, env_arguments)
    with ProgressBar("playing", games or transitions or 1, progress) as bar:
        request = _core.PlayRequest(
            games=games,
            transitions=transitions,
            seed=seed,
            first_game=first_game,
            start_boards=start_boards,
            epsilon=epsilon,
            spawn=env._spawn,
            keeps_steps=True,
            action_values=action_values,
            threads=threads,
            progress=bar.update,
        )
        return Trajectories._of_games(
            env, _play(agent, env, request, game_ids), start_boards is not None
        )


def _make_env(agent: Agent | Policy, game: str | None, arguments: dict[str, Any]) -> SingleEnv:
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


def _play(
    agent: Agent | Policy, env: SingleEnv, request: _core.PlayRequest, game_ids: bool
) -> _core.Games:
    if not isinstance(game_ids, bool | np.bool_):
        raise TypeError(f"game_ids must be True or False, got {game_ids!r:.60}")
    if isinstance(agent, Agent):
        if game_ids:
            raise ValueError("game_ids needs a function policy(obs, mask, ids), not an agent")
        if env.render_mode == "human":
            warnings.warn("an agent's games are not shown: see game2048.play", stacklevel=3)
        plain = type(env)(**_without_view(env._arguments()))
        return agent._fitted(plain)._play(plain, request)
    if request.action_values:
        raise ValueError("action_values needs an agent: a function gives only its actions")
    given = 3 if game_ids else 2
    return play_policy(env, request, lambda *seen: (agent(*seen[:given]), None))


def _without_view(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: each for name, each in arguments.items() if name not in _VIEW_ARGUMENTS}
