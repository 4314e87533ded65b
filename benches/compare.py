"""game2048 beside its peers, in one run: speed, threads and memory. Linux only.

`make bench` runs this in a virtual environment of its own.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Mapping
from importlib.metadata import version

from soak import resident_bytes

from game2048 import Game2048, VecGame2048, simd_backend
from game2048._cli.bench import (
    COPYING,
    VARIANTS,
    CopyingEnv,
    batch,
    describe_machine,
    floor,
    match3_batch,
    measure,
    print_rates,
    single,
)

PEERS = ("pgx", "jumanji", "jax", "envpool", "gymnasium-2048", "tile-match-gym", "numba")
BATCHES = (1, 8, 64, 256, 1024, 4096, 16_384, 40_960, 409_600)
PEER_BATCHES = (1, 64, 1024, 4096, 16_384)
THREADED_BATCHES = (4096, 16_384, 25_000, 32_768, 65_536, 262_144)
ONE_HOTS = {"onehot": {"obs": "onehot"}, "onehot float32": {"obs": "onehot", "dtype": "float32"}}
# A CPU that has one of these also has those after it.
BACKENDS = ("avx512", "avx2", "portable")
SLOWER_BACKENDS = BACKENDS[BACKENDS.index(simd_backend()) + 1 :]
# Runs each workload that it reads for a twentieth of a second.
CHILD = """
import sys, time
from game2048._cli.bench import *
workloads = {}
for line in sys.stdin:
    run = workloads[line] = workloads.get(line) or eval(line)
    run()
    steps, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < 0.05:
        steps += run()
    print(steps / elapsed, flush=True)
"""


class Child:
    """Another process, for another back end. It inherits this one's cores."""

    def __init__(self, backend: str = "") -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", CHILD],
            env=os.environ | {"GAME2048_SIMD": backend},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def start(self, workload: str) -> None:
        print(workload, file=self.process.stdin, flush=True)

    def finish(self) -> float:
        """The steps a second of the workload that was started."""
        return float(self.process.stdout.readline())

    def rate(self, workload: str) -> float:
        self.start(workload)
        return self.finish()


def best_rates(pairs: list[tuple[Child, str]], rounds: int) -> list[float]:
    """Each child's best round at its workload. They take turns, to share the noise."""
    rates = [[child.rate(workload) for child, workload in pairs] for _ in range(rounds)]
    return [max(each) for each in zip(*rates, strict=True)]


def report(what: str, figure: float) -> None:
    print(f"{what:<52} {figure:>9,.2f}")


def one_core() -> dict[str, float]:
    import peers  # late, so that JAX starts its threads on the one core too

    workloads = {
        COPYING: single(CopyingEnv()),
        "Game2048": single(Game2048()),
        **{f"game2048 {games}": batch(games, threads=1) for games in BATCHES},
        **{f"NumPy's floor {games}": floor(games) for games in BATCHES},
        **{f"pgx {games}": peers.pgx_games(games) for games in PEER_BATCHES},
        **{f"jumanji {games}": peers.jumanji_games(games) for games in PEER_BATCHES},
        **{f"EnvPool {games}": peers.envpool_games(games) for games in PEER_BATCHES},
        "gymnasium-2048 1": peers.gymnasium_2048_game(),
        "same_step": batch(4096, autoreset_mode="same_step"),
        "copy=False": batch(4096, copy=False),
        **{name: batch(4096, **arguments) for name, arguments in ONE_HOTS.items()},
        **{f"{name}, floor": floor(4096, **arguments) for name, arguments in ONE_HOTS.items()},
        **{f"{side}x{side}": batch(4096, size=side) for side in (3, 5)},
        **{name: batch(4096, rules=name) for name in VARIANTS},
        "match-3": match3_batch(threads=1),
        "match-3, gravity": match3_batch(gravity=True, threads=1),
        "tile-match-gym": peers.tile_match_game(),
    }
    return measure(workloads, seconds=2, rounds=20)


def report_ratios(rates: Mapping[str, float]) -> None:
    pgx, ours = max(rates[f"pgx {games}"] for games in PEER_BATCHES), rates["game2048 4096"]
    report("speed, 4,096 games / pgx at its best", ours / pgx)
    envpool = max(rates[f"EnvPool {games}"] for games in PEER_BATCHES)
    report("speed, 4,096 games / EnvPool at its best", ours / envpool)
    report("speed, 64 games / pgx at its best", rates["game2048 64"] / pgx)
    report("speed, 1 game / the env that only copies", rates["Game2048"] / rates[COPYING])
    for name in ("same_step", "copy=False", *VARIANTS):
        report(f"speed, {name} / the default", rates[name] / ours)
    for name in ("match-3, gravity", "match-3"):
        report(f"speed, {name} / tile-match-gym", rates[name] / rates["tile-match-gym"])
    for name in ONE_HOTS:
        report(f"time, {name} / its floor", rates[f"{name}, floor"] / rates[name])
    for games in (40_960, 409_600):
        report(f"time a step, {games:,} games / 4,096", ours / rates[f"game2048 {games}"])
    for side in (3, 5):
        cost = ours * 16 / (rates[f"{side}x{side}"] * side**2)
        report(f"time a cell, {side}x{side} / 4x4", cost)


def backends(rounds: int) -> None:
    names = (simd_backend(), *SLOWER_BACKENDS)
    rates = best_rates([(Child(name), "batch(4096, threads=1)") for name in names], rounds)
    print_rates({f"4,096 games on {name}": rate for name, rate in zip(names, rates, strict=True)})


def plot(rates: Mapping[str, float], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    styles = {
        "NumPy's floor": "k:",
        "game2048": "C3o-",
        "pgx": "C0s-",
        "jumanji": "C2^-",
        "EnvPool": "C4v-",
        "gymnasium-2048": "C1D",
    }
    for name, style in styles.items():
        sizes = [games for games in BATCHES if f"{name} {games}" in rates]
        axes.loglog(sizes, [rates[f"{name} {games}"] for games in sizes], style, label=name, ms=5)
    axes.plot(1, rates["Game2048"], "C3*", ms=11, label="game2048, without a batch")
    axes.set(xlabel="games in the batch", ylabel="steps a second, on one core")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize="small")
    figure.savefig(path, dpi=110)


def threads() -> None:
    for games in THREADED_BATCHES:
        rates = measure({str(n): batch(games, threads=n) for n in (1, None)}, seconds=1)
        report(f"speed, threads=None / 1, on {games:,} games", rates["None"] / rates["1"])


def threads_beside_processes(rounds: int) -> None:
    """Two processes show what two cores can do: they may be one core's hyperthreads."""
    threaded, processes = Child(), [Child(), Child()]
    by_threads = by_processes = 0.0
    for round_ in range(rounds + 1):
        by_threads = max(by_threads, threaded.rate("batch(65_536, threads=2)"))
        for child in processes:
            child.start("batch(65_536, threads=1)")
        together = sum(child.finish() for child in processes)
        # In the first round they make their batches, and so do not run at the same time.
        by_processes = max(by_processes, together if round_ else 0)
    report("speed, 2 threads / 2 processes, on 65,536 games", by_threads / by_processes)


def memory() -> None:
    kept = []
    for games in (40_960, 409_600, 2**20):
        before = resident_bytes()
        kept.append(VecGame2048(games))
        report(f"resident bytes a game, of {games:,}", (resident_bytes() - before) / games)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", help="Draw steps/s against the batch's size here.")
    parser.add_argument("--rounds", type=int, default=20, help="Time other processes this often.")
    arguments = parser.parse_args()

    print(describe_machine())
    print(", ".join(f"{name} {version(name)}" for name in PEERS))
    VecGame2048(1)  # loads the code, which is no game's memory
    memory()
    threads()
    threads_beside_processes(arguments.rounds)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    backends(arguments.rounds)
    rates = one_core()
    print_rates(rates)
    report_ratios(rates)
    if arguments.picture:
        plot(rates, arguments.picture)


if __name__ == "__main__":
    main()
