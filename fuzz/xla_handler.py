"""Fuzzes the handler that XLA calls for `game2048.jax`, with seeded random input.

    python fuzz/xla_handler.py SECONDS

tests/jit/test_arguments.py runs both targets briefly.
"""

import sys
import time
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from game2048.jax import Game2048, State

MIXED = {"start_tiles": 5, "chain_merges": True, "combo": 255, "half_points": True}
SETTINGS = [
    {"max_episode_steps": 2**32 - 1, "max_illegal": 256},
    {"size": (2, 3), "rules": MIXED, "reward": [0.1, -3e38, 7.0], "autoreset_mode": "disabled"},
    {"size": 5, "rules": "combo", "stop_at_target": True, "target": 2**40, "max_illegal": None},
    {"size": 2, "reward": "survival", "illegal": "terminate"},
    {"size": 16, "rules": "chain", "reward": "log2"},
    {"size": (16, 3), "rules": {"start_tiles": 47}, "max_episode_steps": 1},
]
EDGES = np.array([0, 1, 2, 47, 48, 49, 63, 64, 127, 128, 254, 255, 256, 2**31, -2, -1])

# Outside `jit`, an impossible board is refused before it reaches the handler.
unchecked_step = jax.jit(Game2048.step, static_argnums=0)


def noise(rng: np.random.Generator, like: Any) -> np.ndarray:
    """Random bytes, or a few numbers at the edges, so that some neighbours are equal."""
    if rng.random() < 0.3 and like.dtype != bool:
        return np.frombuffer(rng.bytes(like.size * like.dtype.itemsize), like.dtype).reshape(
            like.shape
        )
    return rng.choice(rng.choice(EDGES, rng.integers(1, 6)), like.shape).astype(like.dtype)


def shapes_of(env: Game2048, games: int, target: int | None = None) -> State:
    return jax.eval_shape(env.init, np.zeros((games, 2), np.uint32), target=target)


def impossible_state(rng: np.random.Generator, arguments: dict[str, Any], games: int) -> None:
    """Any contents can be stepped, and both back ends make the same of them."""
    envs = Game2048(**arguments), Game2048(**arguments, backend="xla")
    has_tasks = rng.random() < 0.5
    shapes = shapes_of(envs[0], games, 64 if has_tasks else None)
    state = jax.tree.map(lambda field: noise(rng, field), shapes)
    state = replace(state, terminated=rng.random(games) < 0.1, truncated=rng.random(games) < 0.1)
    for _ in range(3):
        actions = rng.integers(-1, 5, games)
        is_chosen = has_tasks and not envs[0]._settings.rules.combo
        outcomes = noise(rng, state.score) if is_chosen else None
        state, expected = (
            jax.device_get(unchecked_step(env, state, actions, outcomes=outcomes)) for env in envs
        )
        # No game earns 2**48 points in a move, and the plain back end does not round such sums.
        is_exact = (state.reward < 2**48) | ("reward" in arguments)
        expected = replace(expected, reward=np.where(is_exact, expected.reward, state.reward))
        for name, field in vars(state).items():
            assert field is None or field.tobytes() == getattr(expected, name).tobytes(), (
                name,
                arguments,
            )


def malformed_call(rng: np.random.Generator) -> None:
    """A direct call with one thing wrong raises an error."""
    env, games = Game2048(), int(rng.integers(1, 200))
    env.step(env.init(jax.random.key(0)), 0)  # The first step registers the handler.
    results = jax.tree.leaves(shapes_of(env, games))
    operands = [*(noise(rng, each) for each in results), np.zeros(games, np.uint8)]
    attributes: dict[str, Any] = {"job": f'[{env._settings.saved}, "same_step", false, false]'}
    index, job = rng.integers(len(results)), attributes["job"]
    match rng.integers(8):
        case 0:
            results[index] = results[index].update(shape=(games - 1, *results[index].shape[1:]))
        case 1:
            results[index] = results[index].update(dtype=np.int8)
        case 2:
            operands[-1] = np.zeros(games + 1, np.uint8)
        case 3:
            operands[0] = operands[0][1:]
        case 4:
            del results[index:]
            operands[index:-1] = []
            results = results or [jax.ShapeDtypeStruct((), np.int8)]
        case 5:
            attributes["job"] = job[: rng.integers(len(job))]
        case 6:
            attributes["job"] = job.replace("[4, 4]", f"[4, {rng.choice([0, 1, 5, 16, 17])}]")
        case _:
            attributes = [{}, {"job": np.int32(1)}, {"job": job, "more": job}][rng.integers(3)]
    try:
        jax.block_until_ready(jax.ffi.ffi_call("game2048_step", results)(*operands, **attributes))
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        refusal = str(error)
    else:
        refusal = ""
    assert "game2048: " in refusal, (refusal, results, attributes)


def main(seconds: str) -> None:
    end, rounds = time.monotonic() + float(seconds), 0
    while time.monotonic() < end:
        rng = np.random.default_rng(rounds)
        impossible_state(rng, SETTINGS[rounds % len(SETTINGS)], games=int(rng.choice([7, 321])))
        if rounds % 10 == 0:
            malformed_call(rng)
        rounds += 1
    print(f"{rounds:,} batches of impossible states, and no failure")


if __name__ == "__main__":
    main(*sys.argv[1:])
