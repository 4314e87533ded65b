"""game2048 beside its peers, in one run, against its speed and memory targets. Linux only.

    python benches/compare.py [PICTURE]   # also draws steps/s against the batch's size

`make bench` runs this in a virtual environment of its own.
"""

import os
import subprocess
import sys
from collections.abc import Mapping
from importlib.metadata import version

from soak import resident_bytes

from game2048 import Game2048, VecGame2048
from game2048._cli.bench import (
    COPYING,
    VARIANTS,
    CopyingEnv,
    Workload,
    batch,
    describe_machine,
    floor,
    match3_batch,
    measure,
    print_rates,
    single,
)

PEERS = ("pgx", "jumanji", "jax", "gymnasium-2048", "tile-match-gym", "numba")
BATCHES = (1, 8, 64, 256, 1024, 4096, 16_384, 40_960, 409_600)
PEER_BATCHES = (1, 64, 1024, 4096, 16_384)
THREADED_BATCHES = (4096, 16_384, 25_000, 32_768, 65_536, 262_144)
ONE_HOTS = {"onehot": {"obs": "onehot"}, "onehot float32": {"obs": "onehot", "dtype": "float32"}}
PORTABLE_CHILD = """
import sys
from game2048._cli.bench import batch
run = batch(4096)
for _ in sys.stdin:
    print(run(), flush=True)
"""


def report(what: str, figure: float, target: float, at_most: bool = False) -> None:
    met = figure <= target if at_most else figure >= target
    bound = "at most" if at_most else "at least"
    print(f"{what:<44} {figure:>8.2f}   {bound} {target:<5} {'met' if met else 'MISSED'}")


def portable_batch() -> Workload:
    """The back end is chosen on import, so this one runs in a child, on the same core."""
    child = subprocess.Popen(
        [sys.executable, "-c", PORTABLE_CHILD],
        env=os.environ | {"GAME2048_SIMD": "portable"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def run() -> int:
        print(file=child.stdin, flush=True)
        return int(child.stdout.readline())

    return run


def one_core() -> dict[str, float]:
    import peers  # late, so that JAX starts its threads on the one core too

    workloads = {
        COPYING: single(CopyingEnv()),
        "Game2048": single(Game2048()),
        **{f"game2048 {games}": batch(games, threads=1) for games in BATCHES},
        **{f"NumPy's floor {games}": floor(games) for games in BATCHES},
        **{f"pgx {games}": peers.pgx_games(games) for games in PEER_BATCHES},
        **{f"jumanji {games}": peers.jumanji_games(games) for games in PEER_BATCHES},
        "gymnasium-2048 1": peers.gymnasium_2048_game(),
        "portable": portable_batch(),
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


def report_targets(rates: Mapping[str, float]) -> None:
    pgx, ours = max(rates[f"pgx {games}"] for games in PEER_BATCHES), rates["game2048 4096"]
    report("4,096 games / pgx at its best", ours / pgx, 150)
    report("  on the portable back end", rates["portable"] / pgx, 40)
    report("64 games / pgx at its best", rates["game2048 64"] / pgx, 15)
    report("1 game / the env that only copies", rates["Game2048"] / rates[COPYING], 1.2)
    for name, target in {
        "same_step": 0.6,
        "copy=False": 1.1,
        **dict.fromkeys(VARIANTS, 0.5),
    }.items():
        report(f"{name} / the default", rates[name] / ours, target)
    for name in ONE_HOTS:
        report(
            f"time, {name} / its floor", rates[f"{name}, floor"] / rates[name], 1.5, at_most=True
        )
    for games in (40_960, 409_600):
        report(
            f"time a step, {games:,} games / 4,096",
            ours / rates[f"game2048 {games}"],
            2,
            at_most=True,
        )
    for side in (3, 5):
        cost = ours * 16 / (rates[f"{side}x{side}"] * side**2)
        report(f"time a cell, {side}x{side} / 4x4", cost, 2, at_most=True)
    for name in ("match-3, gravity", "match-3"):
        report(f"{name} / tile-match-gym", rates[name] / rates["tile-match-gym"], 2000)


def plot(rates: Mapping[str, float], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    styles = {
        "NumPy's floor": "k:",
        "game2048": "C3o-",
        "pgx": "C0s-",
        "jumanji": "C2^-",
        "gymnasium-2048": "C1D",
    }
    for name, style in styles.items():
        sizes = [games for games in BATCHES if f"{name} {games}" in rates]
        axes.loglog(sizes, [rates[f"{name} {games}"] for games in sizes], style, label=name, ms=5)
    axes.plot(1, rates["Game2048"], "C3*", ms=11, label="game2048, without a batch")
    axes.set(xlabel="games in the batch", ylabel="steps a second, on one core")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", ncols=2)
    figure.savefig(path, dpi=110)


def threads() -> None:
    for games in THREADED_BATCHES:
        rates = measure({str(n): batch(games, threads=n) for n in (1, 2, None)}, seconds=1)
        print(f"{games:,} games: {rates['1']:,.0f} steps/s on one thread")
        if games == 65_536:
            report("  2 threads / 1", rates["2"] / rates["1"], 1.5)
        # Where threads=None picks one thread, the two run the same code and differ by noise.
        report("  threads=None / 1", rates["None"] / rates["1"], 0.95)


def memory() -> None:
    kept = []
    for games in (40_960, 409_600, 2**20):
        before = resident_bytes()
        kept.append(VecGame2048(games))
        report(
            f"resident bytes a game, of {games:,}",
            (resident_bytes() - before) / games,
            96,
            at_most=True,
        )


def main(picture: str | None = None) -> None:
    print(describe_machine())
    print(", ".join(f"{name} {version(name)}" for name in PEERS))
    VecGame2048(1)  # loads the code, which is no game's memory
    memory()
    threads()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    rates = one_core()
    print_rates(rates)
    report_targets(rates)
    if picture:
        plot(rates, picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
