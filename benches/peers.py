"""Other environments as workloads, each used in its fastest documented way."""

from collections.abc import Callable
from typing import Any

import envpool
import gymnasium
import gymnasium_2048  # noqa: F401 (registers its environment)
import jax
import jumanji
import numpy as np
import pgx
from jumanji.wrappers import AutoResetWrapper
from pgx.experimental import auto_reset
from tile_match_gym.tile_match_env import TileMatchEnv

from game2048._cli.bench import Workload, single

STEPS_PER_SCAN = 65_536


def scanned(init: Callable[..., Any], step: Callable[..., Any], games: int) -> Workload:
    """`jit` + `vmap` + `scan`: no Python between steps, and keys and actions made beforehand."""
    length = min(max(STEPS_PER_SCAN // games, 16), 2048)
    actions = jax.numpy.asarray(np.random.default_rng(0).integers(4, size=(length, games)))
    keys = jax.random.split(jax.random.key(1), (length, games))
    state = jax.vmap(init)(jax.random.split(jax.random.key(0), games))

    @jax.jit
    def rollout(state: Any, actions: Any, keys: Any) -> Any:
        return jax.lax.scan(lambda s, x: (jax.vmap(step)(s, *x), None), state, (actions, keys))[0]

    def run() -> int:
        nonlocal state
        state = jax.block_until_ready(rollout(state, actions, keys))
        return length * games

    run()
    return run


def pgx_games(games: int) -> Workload:
    env = pgx.make("2048")
    return scanned(env.init, auto_reset(env.step, env.init), games)


def jumanji_games(games: int) -> Workload:
    env = AutoResetWrapper(jumanji.make("Game2048-v1"))
    return scanned(lambda key: env.reset(key)[0], lambda s, a, _: env.step(s, a)[0], games)


def envpool_games(games: int) -> Workload:
    """The faster of its two versions of 2048, with one worker thread."""
    envs = envpool.make_gymnasium("Play2048-v1", num_envs=games, num_threads=1)
    envs.reset()
    rng, shape = np.random.default_rng(0), (max(2048 // games, 1), games)

    def run() -> int:
        for row in (actions := rng.integers(4, size=shape, dtype=np.int32)):
            envs.step(row)
        return actions.size

    return run


def gymnasium_2048_game() -> Workload:
    return single(gymnasium.make("gymnasium_2048/TwentyFortyEight-v0").unwrapped, steps=500)


def tile_match_game() -> Workload:
    """10x10 with 5 kinds, 30 moves and no specials, under random legal moves."""
    env, rng = TileMatchEnv(10, 10, 5, 30, [], [], seed=0), np.random.default_rng(0)

    def run() -> int:
        _, info = env.reset()
        for _ in range(30):
            legal = info["effective_actions"]
            *_, info = env.step(legal[rng.integers(len(legal))])
        return 30

    run()
    return run
