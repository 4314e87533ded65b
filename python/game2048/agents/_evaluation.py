"""Scoring an agent or a policy on whole games."""

import functools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._common.progress import ProgressBar
from .._common.types import Policy, Seed
from .._envs.batch import BatchEnv
from .._envs.registry import classes_of
from ._agent import Agent
from ._report import Report
from ._untrained import Random

# The most positions that a policy gets in one call.
BATCH = 4096
MAX_GAMES = 2**24
# What an agent is shown, whatever was asked for.
PLAIN = {"flatten": False, "dtype": None, "mask_in_obs": False}
CELLS = {"2048": "exponents", "match3": "kinds"}


def evaluate(
    agent: Agent | Policy,
    games: int = 1000,
    seed: Seed = 0,
    threads: int | None = None,
    *,
    game: str | None = None,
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
        game: `"2048"` or `"match3"`. The default is the agent's, or else 2048.
        first_game: Skip this many of the seed's games, to shard an evaluation.
        progress: Show a bar on standard error, once a second has passed.
        env_arguments: Those of `Game2048` or `Match3`. `size`, `rules` and `gravity` default to
            the agent's.
    """
    _check_count("games", games, 1, MAX_GAMES)
    _check_count("first_game", first_game, 0, MAX_GAMES - games)
    seeds = _core.game_seeds(seed, int(first_game) + int(games))[first_game:]
    check_agent(agent)
    if game is None:
        game = agent.game if isinstance(agent, Agent) else "2048"
    single, batch = classes_of(game)
    if game == "2048" and (strays := env_arguments.keys() & {"kinds", "gravity", "max_moves"}):
        raise TypeError(f"{min(strays)} needs game='match3'")
    if isinstance(agent, Agent):
        own = agent._env_arguments() if game == agent.game else {}
        env_arguments = own | env_arguments | PLAIN | {"obs": CELLS[game]}
    like = single(**env_arguments)
    if isinstance(agent, Agent):
        agent = agent._fitted(like)
    _check_games_end(like._saved_settings())

    with ProgressBar("evaluating", games, progress) as bar:
        if isinstance(agent, Agent) and agent._acts_natively() and game == "2048":
            played = agent._native.evaluate(like, seeds, threads, bar.update)
            scores, tiles, moves, truncated, seconds = map(np.array, zip(*played, strict=True))
            return Report(scores, tiles, moves, int(truncated.sum()), 0, float(seconds.sum()))
        make = functools.partial(batch, **env_arguments, threads=threads)
        return Report.combine(_play_batches(_as_policy(agent), seeds, make, bar.update))


def _as_policy(agent: Agent | Policy) -> Policy | None:
    if isinstance(agent, Random) and agent._acts_natively():
        return None
    return (lambda obs, _: agent.act(obs)) if isinstance(agent, Agent) else agent


def _check_games_end(settings: dict[str, Any]) -> None:
    if settings.get("gravity") and not (settings["max_moves"] or settings["max_episode_steps"]):
        raise ValueError("with gravity a game never ends: give max_moves or max_episode_steps")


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
    policy: Policy | None,
    seeds: Sequence[int],
    make: Callable[[int], BatchEnv],
    show: Callable[[int], None],
) -> Iterator[Report]:
    """With no policy, each game plays the random moves of its own seed."""
    for first in range(0, len(seeds), BATCH):
        batch = seeds[first : first + BATCH]
        envs = make(len(batch))
        obs, info = envs.reset(seed=batch)
        scores, moves = np.zeros((2, len(batch)), np.int64)
        tiles = np.zeros_like(scores) if "max_tile" in info else None
        playing, cut_short, illegal_moves = np.arange(len(batch)), 0, 0
        start = time.perf_counter()
        while len(playing):
            # Finished games run on unseen, and need legal moves under illegal="raise".
            actions = envs.sample_actions()
            if policy is not None:
                actions[playing] = _ask(policy, obs, envs.action_masks(), playing)
            obs, _, terminated, truncated, info = envs.step(actions)
            illegal = info["illegal"][playing]
            moves[playing] += ~illegal
            illegal_moves += int(illegal.sum())
            # A game of match-3 that has spent its moves is whole.
            cut_short += int(
                (truncated & ~terminated & (info.get("moves_left", 1) != 0))[playing].sum()
            )
            scores[playing] = info["score"][playing]
            if tiles is not None:
                tiles[playing] = info["max_tile"][playing]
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
