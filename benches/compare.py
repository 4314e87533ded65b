"""game2048 beside its peers, in one run, against its speed and memory targets. Linux only.

`make bench` runs this in a virtual environment of its own.
"""

import os
from importlib.metadata import version
from pathlib import Path

from game2048 import Game2048, VecGame2048
from game2048._bench import FLOOR, CopyingEnv, batch, describe_machine, measure, print_rates, single

PGX_BATCHES = (64, 1024, 4096, 16_384)
THREADED_BATCHES = (4096, 16_384, 25_000, 32_768, 65_536, 262_144)


def report(what: str, figure: float, target: float, at_most: bool = False) -> None:
    met = figure <= target if at_most else figure >= target
    bound = "at most" if at_most else "at least"
    print(f"{what:<44} {figure:>8.2f}   {bound} {target:<5} {'met' if met else 'MISSED'}")


def one_core() -> None:
    import peers  # late, so that JAX starts its threads on the one core too

    workloads = {
        FLOOR: single(CopyingEnv()),
        "1 game": single(Game2048()),
        "64 games": batch(64),
        "4,096 games": batch(4096),
        "4,096 games, 3x3": batch(4096, size=3),
        "4,096 games, 5x5": batch(4096, size=5),
        **{f"pgx, {games:,} games": peers.pgx_games(games) for games in PGX_BATCHES},
        "jumanji, 4,096 games": peers.jumanji_games(4096),
        "gymnasium-2048, 1 game": peers.gymnasium_2048_game(),
    }
    rates = measure(workloads, seconds=2)
    print_rates(rates)
    pgx = max(rates[f"pgx, {games:,} games"] for games in PGX_BATCHES)
    ours = rates["4,096 games"]
    report("4,096 games / pgx at its best", ours / pgx, 100)
    report("64 games / pgx at its best", rates["64 games"] / pgx, 15)
    report("1 game / the env that only copies", rates["1 game"] / rates[FLOOR], 1.2)
    for side in (3, 5):
        cost = ours * 16 / (rates[f"4,096 games, {side}x{side}"] * side**2)
        report(f"time per cell, {side}x{side} / 4x4", cost, 2, at_most=True)


def threads() -> None:
    for games in THREADED_BATCHES:
        rates = measure({str(n): batch(games, threads=n) for n in (1, 2, None)}, seconds=1)
        print(f"{games:,} games: {rates['1']:,.0f} steps/s on one thread")
        if games == 65_536:
            report("  2 threads / 1", rates["2"] / rates["1"], 1.5)
        # Where threads=None picks one thread, the two run the same code and differ by noise.
        report("  threads=None / 1", rates["None"] / rates["1"], 0.95)


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def memory() -> None:
    before = resident_bytes()
    envs = VecGame2048(2**20)
    report("resident bytes a game", (resident_bytes() - before) / envs.num_envs, 96, at_most=True)

    run = batch(4096)
    before, steps = resident_bytes(), 0
    while steps < 100_000_000:
        steps += run()
    report("growth over 100M steps, KiB", (resident_bytes() - before) / 1024, 0, at_most=True)


def main() -> None:
    print(describe_machine())
    print(
        ", ".join(f"{name} {version(name)}" for name in ("pgx", "jumanji", "jax", "gymnasium-2048"))
    )
    memory()
    threads()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    one_core()


if __name__ == "__main__":
    main()
