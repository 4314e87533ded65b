"""`game2048.jax` beside pgx, under `jit` and `scan`, on one core. Linux only.

Every step restarts the finished games and works out the action masks. `make bench` runs this.
"""

import os
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

# Before JAX starts its threads, which importing pgx makes it do.
# ruff: noqa: E402
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import jax
import numpy as np
import pgx
from pgx.experimental import auto_reset

from game2048._cli.bench import Workload, describe_machine, measure, print_rates
from game2048.jax import Game2048

BATCHES = (64, 256, 1024, 4096, 16_384)
TARGETS = {"kernel": 30, "xla": 1.2}


def scanned(step: Callable[..., Any], state: Any, inputs: Any) -> tuple[Workload, float]:
    """A scan over inputs that are made beforehand, and the seconds that it took to compile."""
    start = time.perf_counter()
    rollout = jax.jit(lambda s, xs: jax.lax.scan(lambda s, x: (step(s, *x), None), s, xs)[0])
    compiled = rollout.lower(state, inputs).compile()
    seconds = time.perf_counter() - start

    def run() -> int:
        nonlocal state
        state = jax.block_until_ready(compiled(state, inputs))
        return inputs[0].size

    run()
    return run, seconds


def random_actions(games: int, steps: int) -> jax.Array:
    shape = (max(steps // games, 8), games)
    return jax.numpy.asarray(np.random.default_rng(0).integers(4, size=shape))


def ours(games: int, backend: str | None) -> tuple[Workload, float]:
    env, keys = Game2048(backend=backend), jax.random.split(jax.random.key(0), games)
    return scanned(env.step, env.init(keys), [random_actions(games, 2**17 if backend else 2**20)])


def theirs(games: int) -> tuple[Workload, float]:
    env, actions = pgx.make("2048"), random_actions(games, 2**16)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), games))
    keys = jax.random.split(jax.random.key(1), actions.shape)
    return scanned(jax.vmap(auto_reset(env.step, env.init)), state, [actions, keys])


def main() -> None:
    print(describe_machine())
    print(f"jax {version('jax')}, pgx {version('pgx')}")
    made = {
        **{f"kernel {games}": ours(games, None) for games in BATCHES},
        **{f"xla {games}": ours(games, "xla") for games in BATCHES},
        **{f"pgx {games}": theirs(games) for games in BATCHES},
    }
    rates = measure({name: run for name, (run, _) in made.items()}, seconds=0.5, rounds=5)
    print_rates(rates)
    best = {name: max(rates[f"{name} {games}"] for games in BATCHES) for name in (*TARGETS, "pgx")}
    for name, rate in best.items():
        slowest = max(made[f"{name} {games}"][1] for games in BATCHES)
        target = f" (at least {TARGETS[name]})" if name in TARGETS else ""
        ratio = f"{rate / best['pgx']:.1f} times pgx{target}"
        print(f"{name} at its best: {ratio}, compiled within {slowest:.1f} s")


if __name__ == "__main__":
    main()
