"""Two threads beside two processes, each with a batch of 64 games. It is for free-threaded Python.

python benches/free_threads.py
"""

import statistics
import sys
import time
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np

from game2048 import VecGame2048

GAMES, ROUNDS, SECONDS = 64, 30, 0.2


def steps_a_second(seed: int) -> float:
    envs = VecGame2048(GAMES)
    envs.reset(seed=seed)
    rows = [row.copy() for row in np.random.default_rng(seed).integers(4, size=(256, GAMES))]
    steps, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS:
        for row in rows:
            envs.step(row)
        steps += len(rows) * GAMES
    return steps / elapsed


def together(pool: Executor) -> float:
    return sum(pool.map(steps_a_second, range(2)))


def main() -> None:
    with ProcessPoolExecutor(2) as processes, ThreadPoolExecutor(2) as threads:
        together(processes)  # starts them
        rounds = [(together(processes), together(threads)) for _ in range(ROUNDS)]
    print(f"Python {sys.version}")
    for name, rates in zip(("processes", "threads"), zip(*rounds, strict=True), strict=True):
        print(f"2 {name:<10} {statistics.median(rates) / 1e6:6.1f}M steps/s")
    print(f"threads / processes: {statistics.median(ours / peer for peer, ours in rounds):.2f}")


if __name__ == "__main__":
    main()
