"""The time that one core needs to learn a mean score of 100,000, beside TDL2048+. Linux only.

Both are stopped by the same rule: the first block of 1,000 training games that averages 100,000.
"""

import argparse
import os
import re
import statistics
import subprocess
import time
from pathlib import Path

from game2048 import agents, evaluate

GOAL = 100_000
BLOCK = 1000
TARGET = 1.5


def ours(seed: int) -> float:
    """The seconds, the allocation included."""
    start = time.perf_counter()
    agent = agents.NTuple()
    while agent.train(episodes=BLOCK, seed=seed, progress=False).scores.mean() < GOAL:
        pass
    seconds = time.perf_counter() - start
    fresh = evaluate(agent, BLOCK, seed, threads=1, progress=False).mean_score
    print(
        f"game2048  {seconds:5.1f} s  {agent.moves / 1e6:4.0f}M moves  {fresh:,.0f} on fresh games"
    )
    return seconds


def theirs(binary: Path, seed: int) -> float:
    """The seconds by its own clock, which leaves out its start."""
    command = [binary, "-n", "4x6patt", "-a", "1.0", "-l", "0.5", "-t", "1000", "-s", str(seed)]
    # This gives it huge pages, as ours has.
    variables = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
    seconds = moves = 0.0
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as process:
        try:
            for line in process.stdout:
                if block := re.match(r"\d+/\d+ (\d+)ms ([\d.]+)ops", line):
                    seconds += int(block[1]) / 1000
                    moves += int(block[1]) / 1000 * float(block[2])
                elif (mean := re.match(r"local: +avg=(\d+)", line)) and int(mean[1]) >= GOAL:
                    print(f"TDL2048+  {seconds:5.1f} s  {moves / 1e6:4.0f}M moves")
                    return seconds
        finally:
            process.kill()
    raise SystemExit(f"{binary} ended before it reached {GOAL:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="TDL2048+, built elsewhere")
    parser.add_argument("--rounds", type=int, default=3, help="each with a seed of its own")
    arguments = parser.parse_args()
    if not os.access(arguments.binary, os.X_OK):
        parser.error(f"{arguments.binary} is no program")
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    binary = arguments.binary.resolve()
    ratios = [theirs(binary, seed) / ours(seed) for seed in range(arguments.rounds)]
    ratio = statistics.median(ratios)
    verdict = "met" if ratio >= TARGET else "MISSED"
    print(f"Median: {ratio:.2f} times as soon; target {TARGET} {verdict}")


if __name__ == "__main__":
    main()
