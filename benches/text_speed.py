"""How quickly one core makes puzzles and plays in text. `make bench` runs this."""

import itertools
import os
import time
from typing import Any

from game2048 import Game2048, text

STEPS, PUZZLES, ROUNDS = 20_000, 10_000, 3
NAMES = ["up", "right", "down", "left"]


def steps_a_second(env: Any, actions: list[Any]) -> float:
    env.reset(seed=0)
    start = time.perf_counter()
    for action in itertools.islice(itertools.cycle(actions), STEPS):
        env.step(action)
        if env.done:
            env.reset()
    return STEPS / (time.perf_counter() - start)


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    start = time.perf_counter()
    text.puzzles(PUZZLES, progress=False)
    print(f"{PUZZLES:,} puzzles, loading the teacher included: {time.perf_counter() - start:.2f} s")

    tags = [f"The 4s line up. <move>{name}</move>" for name in NAMES]
    prose = [f"The 4s line up. I choose {name}." for name in NAMES]
    cases = {
        "Game2048": (Game2048(), [0, 1, 2, 3]),
        "grid": (text.TextGame2048(), tags),
        "json": (text.TextGame2048(format="json"), tags),
        "markdown": (text.TextGame2048(format="markdown"), tags),
        "grid, answers without a tag": (text.TextGame2048(), prose),
        "grid, reward='regret'": (text.TextGame2048(reward="regret"), tags),
    }
    # The cases take turns, to share the noise.
    rounds = [[steps_a_second(*case) for case in cases.values()] for _ in range(ROUNDS)]
    best = [max(each) for each in zip(*rounds, strict=True)]
    for name, rate in zip(cases, best, strict=True):
        print(f"{name:<28}{rate:>12,.0f} steps/s {best[0] / rate:>6.0f} steps of Game2048")


if __name__ == "__main__":
    main()
