"""This checkout beside earlier commits, on the calls that a training or search loop makes.

    python benches/against.py COMMIT...

Each commit is installed once, into a folder of its own under .bench/. Every build runs in its own
process on one core, and they take turns. A row is marked if any commit is clearly faster.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from math import nan
from operator import truediv
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
# A smaller loss is within the noise of a shared machine.
SLOWER = 0.95

SET_UP = """
import time, numpy as np, game2048 as g
from game2048 import agents

rng = np.random.default_rng(0)
boards = (rng.integers(1, 9, (4096, 4, 4)) * (rng.random((4096, 4, 4)) < 0.7)).astype(np.uint8)
actions, onehot = rng.integers(4, size=4096), g.encode(boards, "onehot")
env, network = g.Game2048(), agents.NTuple("small")
env.reset(seed=0)
network.train(episodes=50, threads=1, progress=False)

def single():
    env, moves = g.Game2048(), actions.tolist()
    env.reset(seed=0)
    def run():
        for action in moves:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
    return run

def batch(games, make=g.VecGame2048, **arguments):
    envs, rows = make(games, threads=1, **arguments), list(rng.integers(4, size=(64, games)))
    envs.reset(seed=0)
    def run():
        for row in rows:
            outputs = envs.step(envs.sample_actions() if make is g.VecMatch3 else row)
    for _ in range(8):
        run()
    return run

def calls(call):
    return lambda: [call() and None for _ in range(1000)]
"""
SERVE = """
import sys
ready = {}
for line in sys.stdin:
    try:
        run = ready[line] = ready.get(line) or eval(line)
        run()
    except (AttributeError, TypeError):
        print("nan", flush=True)
        continue
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < 0.02:
        run()
        count += 1
    print(elapsed / count, flush=True)
"""
IMPORT = """
import time, gymnasium
start = time.perf_counter()
import game2048
print(time.perf_counter() - start)
"""


def array_call(call: str) -> tuple[str, int]:
    return f"lambda: g.{call}", 4096


def batch_of(games: int, arguments: str = "") -> tuple[str, int]:
    return f"batch({games}, {arguments})", 64 * games


# Each is the code of a function, and the steps, positions or calls that it gets through.
WORKLOADS = {
    **{
        f"{name}": array_call(f"{name}(boards)")
        for name in ("legal_moves", "afterstates", "symmetries", "spawn_outcomes", "orient")
    },
    "slide": array_call("slide(boards, actions)"),
    "spawn": array_call("spawn(boards, 0)"),
    "encode, onehot": array_call("encode(boards, 'onehot')"),
    "decode, onehot": array_call("decode(onehot, 'onehot')"),
    "afterstates, one position": ("calls(lambda board=boards[0]: g.afterstates(board))", 1000),
    "Game2048.step": ("single()", 4096),
    "clone": ("calls(lambda: env.clone(1))", 1000),
    "reset": ("calls(env.reset)", 1000),
    "action_masks": ("calls(lambda: env.action_masks() is None)", 1000),
    "64 games": batch_of(64),
    **{f"4,096 games, {n}x{n}": batch_of(4096, f"size={n}") for n in (4, 3, 5, 6)},
    **{f"4,096 games, {name}": batch_of(4096, f"rules={name!r}") for name in ("chain", "combo")},
    "4,096 games, same_step": batch_of(4096, "autoreset_mode='same_step'"),
    "4,096 games, onehot": batch_of(4096, "obs='onehot'"),
    "match-3": batch_of(256, "g.VecMatch3"),
    "NTuple.act": ("lambda: network.act(boards, threads=1)", 4096),
    "Expectimax(2).act": (
        "lambda it=agents.Expectimax(2, network): it.act(boards[:256], threads=1)",
        256,
    ),
    "evaluate(Random), a game": ("lambda: g.evaluate(agents.Random(), 2000, threads=1)", 2000),
    "evaluate(policy), a game": (
        "lambda: g.evaluate(lambda obs, mask: mask.argmax(1), 2000)",
        2000,
    ),
}


def installed(commit: str) -> Path:
    name = subprocess.check_output(["git", "rev-parse", commit], cwd=ROOT, text=True).strip()
    if not (folder := ROOT / ".bench" / name).exists():
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as work:
            source, built = Path(work, "source.tar.gz"), Path(work, "built")
            archive = ["git", "archive", "--prefix=source/", "-o", source, name]
            subprocess.run(archive, cwd=ROOT, check=True)
            install = ["pip", "install", "--quiet", "--no-deps", "--target", built, source]
            subprocess.run([sys.executable, "-m", *install], check=True)
            built.rename(folder)
    return folder


class Build:
    def __init__(self, folder: Path | None) -> None:
        self.variables = os.environ | ({"PYTHONPATH": str(folder)} if folder else {})
        self.process = subprocess.Popen(
            [sys.executable, "-c", SET_UP + SERVE],
            env=self.variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def seconds(self, code: str) -> float:
        """NaN if this build lacks the call."""
        if code == IMPORT:
            return float(subprocess.check_output([sys.executable, "-c", code], env=self.variables))
        print(code, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("commits", nargs="+")
    parser.add_argument("--rounds", type=int, default=25, help="Each time is the median of these.")
    parser.add_argument("--only", default="", help="Time the rows whose names hold this.")
    arguments = parser.parse_args()
    folders = [None, *map(installed, arguments.commits)]
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    builds = [Build(folder) for folder in folders]

    names = "".join(f"{name:>12.11}" for name in ("now", *arguments.commits))
    print(f"{'ns each':<28}{names}  speed / the fastest")
    for name, (code, count) in (WORKLOADS | {"import game2048": (IMPORT, 1)}).items():
        if arguments.only in name:
            rounds = [[build.seconds(code) for build in builds] for _ in range(arguments.rounds)]
            ours, *others = zip(*rounds, strict=True)
            times = [1e9 * median(each) / count for each in (ours, *others)]
            # Round by round, since the machine's speed drifts.
            speeds = [median(map(truediv, each, ours)) for each in others if each[0] > 0]
            speed = min(speeds, default=nan)
            row = "".join(f"{time:>12,.{1 if time < 1000 else 0}f}" for time in times)
            print(f"{name:<28}{row}  {speed:.2f}{'  SLOWER' * (speed < SLOWER)}", flush=True)


if __name__ == "__main__":
    main()
