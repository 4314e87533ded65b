"""The expert's first use, second start, scores and time a move, beside macroxue/2048-ai.

python benches/expert.py [quick=GAMES] [best=GAMES] [--peer BINARY DEPTH=GAMES ...]

The first use is measured only if the cache is empty: `game2048 cache --clear`. The peer keeps its
tables in its own folder, and builds them on its first run.
"""

import argparse
import re
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from game2048 import agents, evaluate

TILES = (16384, 32768, 65536)


def show(name: str, scores: list[int], max_tiles: list[int], seconds_a_move: float) -> None:
    margin = 1.96 * statistics.stdev(scores) / len(scores) ** 0.5
    rates = (f"{tile}: {statistics.mean(t >= tile for t in max_tiles):.1%}" for tile in TILES)
    print(
        f"{name}, {len(scores)} games: {statistics.mean(scores):,.0f} +- {margin:,.0f}; "
        f"{', '.join(rates)}; {1e6 * seconds_a_move:.0f} us a move",
        flush=True,
    )


def ours(level: Any, games: int) -> None:
    for start in ("first", "second"):
        began = time.perf_counter()
        expert = agents.Expert(level)
        print(f"{level}: {start} start in {time.perf_counter() - began:.1f} s", flush=True)
    if games:
        report = evaluate(expert, games, seed=0)
        assert report.max_tiles is not None
        seconds_a_move = report.seconds / report.moves.sum()
        show(level, report.scores.tolist(), report.max_tiles.tolist(), seconds_a_move)


def peer(binary: Path, depth: str, games: int) -> None:
    command = [str(binary.resolve()), f"-d{depth}", f"-i{games}", "1"]
    output = subprocess.check_output(command, cwd=binary.parent, text=True)
    ends = re.findall(r"score (\d+) max (\d+)", output)
    # The median, since it adds to its tables during some games.
    rate = statistics.median(map(float, re.findall(r"moves/s (\S+)", output)))
    scores, max_tiles = ([int(end[column]) for end in ends] for column in (0, 1))
    show(f"peer, depth {depth}", scores, max_tiles, 1 / rate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="*", default=["quick=400", "best=400"])
    parser.add_argument("--peer", nargs="+", metavar="BINARY DEPTH=GAMES")
    arguments = parser.parse_args()
    for level, games in (each.split("=") for each in arguments.levels):
        ours(level, int(games))
    if arguments.peer:
        binary, *depths = arguments.peer
        for depth, games in (each.split("=") for each in depths):
            peer(Path(binary), depth, int(games))


if __name__ == "__main__":
    main()
