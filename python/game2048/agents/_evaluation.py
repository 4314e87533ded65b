"""Whole games of an agent or a policy: their scores, or all their steps."""

from typing import Any

from numpy.typing import ArrayLike

from .._common.types import Policy, Seed
from ._agent import Agent
from ._playing import make_env, play_games, without_observation
from ._report import Report
from ._trajectories import Trajectories


def evaluate(
    agent: Agent | Policy,
    games: int = 1000,
    seed: Seed = 0,
    threads: int | None = None,
    *,
    game: str | None = None,
    first_game: int = 0,
    start_boards: ArrayLike | None = None,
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
        progress: Show a bar on standard error, once a second has passed.
        env_arguments: Those of `Game2048` or `Match3`. `size`, `rules` and `gravity` default to
            the agent's.
    """
    request = dict(locals(), transitions=None, epsilon=0, action_values=False, keeps_steps=False)
    if isinstance(agent, Agent):
        env_arguments = without_observation(env_arguments)
    env = make_env(agent, game, env_arguments)
    return Report._of_games(env, play_games(agent, env, "evaluating", request))


def rollout(
    agent: Agent | Policy,
    games: int | None = None,
    *,
    transitions: int | None = None,
    seed: Seed = 0,
    epsilon: float = 0.0,
    action_values: bool = False,
    start_boards: ArrayLike | None = None,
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
    request = dict(locals(), keeps_steps=True)
    if (games is None) == (transitions is None):
        raise ValueError("give either games or transitions, to say how much to play")
    env = make_env(agent, game, env_arguments)
    played = play_games(agent, env, "playing", request)
    return Trajectories._of_games(env, played, start_boards is not None)
