"""Scoring an agent or a policy on whole games."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._env import Game2048
from .._progress import ProgressBar
from .._types import Policy, Seed
from .._vector import VecGame2048
from ._agent import Agent
from ._report import Report

# The most positions that a policy gets in one call.
BATCH = 4096
MAX_GAMES = 2**24
EXPONENTS = {"obs": "exponents", "flatten": False, "dtype": None, "mask_in_obs": False}


def evaluate(
    agent: Agent | Policy,
    games: int = 1000,
    seed: Seed = 0,
    threads: int | None = None,
    *,
    first_game: int = 0,
    progress: bool = True,
    **env_arguments: Any,
) -> Report:
    """Play whole games, and report their scores.

    Game `i` uses `game_seeds(seed, games)[i]` and is played to its end, so long games count as
    much as short ones, and the result does not depend on `threads`.

    Args:
        agent: One of `game2048.agents`, or a function `policy(obs, mask) -> actions`. That gets
            the observations and the bool masks of the games that are still running, as a batch.
        games: How many games to play.
        seed: Chooses the games. `NTuple.train` draws other ones from the same seed.
        threads: For a native agent. `None` takes every core.
        first_game: Skip this many of the seed's games, to shard an evaluation.
        progress: Show a bar on standard error, once a second has passed.
        env_arguments: Those of `Game2048`. `size` and `rules` default to the agent's.
    """
    _check_count("games", games, 1, MAX_GAMES)
    _check_count("first_game", first_game, 0, MAX_GAMES - games)
    seeds = _core.game_seeds(seed, int(first_game) + int(games))[first_game:]
    check_agent(agent)
    if isinstance(agent, Agent):
        env_arguments = agent._env_arguments() | env_arguments | EXPONENTS
    like = Game2048(**env_arguments)

    with ProgressBar("evaluating", games, progress) as bar:
        # A subclass with an `act` of its own must be asked through it.
        if isinstance(agent, Agent) and type(agent).act is Agent.act:
            played = agent._native.evaluate(like, seeds, threads, bar.update)
            scores, tiles, moves, truncated, seconds = map(np.array, zip(*played, strict=True))
            return Report(scores, tiles, moves, int(truncated.sum()), 0, float(seconds.sum()))
        policy = (lambda obs, _: agent.act(obs)) if isinstance(agent, Agent) else agent
        env_arguments |= {"threads": threads}
        return Report.combine(_play_batches(policy, seeds, env_arguments, bar.update))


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


def _check_count(name: str, count: object, low: int, high: int) -> None:
    message = f"{name} must be an integer from {low} to {high}, got {count!r}"
    if isinstance(count, bool) or not isinstance(count, int | np.integer):
        raise TypeError(message)
    if not low <= int(count) <= high:
        raise ValueError(message)


def _play_batches(
    policy: Policy, seeds: Sequence[int], arguments: dict[str, Any], show: Callable[[int], None]
) -> Iterator[Report]:
    for first in range(0, len(seeds), BATCH):
        batch = seeds[first : first + BATCH]
        envs = VecGame2048(len(batch), **arguments)
        obs, _ = envs.reset(seed=batch)
        scores, tiles, moves = np.zeros((3, len(batch)), np.int64)
        playing, cut_short, illegal_moves = np.arange(len(batch)), 0, 0
        start = time.perf_counter()
        while len(playing):
            # Finished games run on unseen, and need legal moves under illegal="raise".
            actions = envs.sample_actions()
            actions[playing] = _ask(policy, obs, envs.action_masks(), playing)
            obs, _, terminated, truncated, info = envs.step(actions)
            illegal = info["illegal"][playing]
            moves[playing] += ~illegal
            illegal_moves += int(illegal.sum())
            cut_short += int((truncated & ~terminated)[playing].sum())
            scores[playing], tiles[playing] = info["score"][playing], info["max_tile"][playing]
            playing = playing[~(terminated | truncated)[playing]]
            show(first + len(batch) - len(playing))
        yield Report(scores, tiles, moves, cut_short, illegal_moves, time.perf_counter() - start)


def _ask(policy: Policy, obs: Any, masks: Any, playing: Any) -> Any:
    seen = {k: v[playing] for k, v in obs.items()} if isinstance(obs, dict) else obs[playing]
    actions = np.asarray(policy(seen, masks[playing]))
    if actions.dtype.kind not in "iu":
        raise TypeError(f"the policy must return integer actions, got dtype {actions.dtype}")
    if actions.shape != playing.shape:
        raise ValueError(
            f"the policy gets a batch, and must return one action for each game: "
            f"shape {playing.shape}, got {actions.shape}"
        )
    return actions
