"""`game2048 bench`: steps a second from Python, with prepared random actions and autoreset."""

import platform
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import game2048

from .._common.progress import ProgressBar
from . import options

Workload = Callable[[], int]
"""Does a short stretch of work, and says how many steps that was."""

COPYING = "Python env that only copies"
VARIANTS = ("coinflip", "chain", "combo")


class CopyingEnv:
    """The least that an environment written in Python can do in a step."""

    def __init__(self) -> None:
        self.board = np.zeros((4, 4), np.uint8)
        self.mask = np.ones(4, np.int8)

    def reset(self, *, seed: int | None = None) -> None:
        pass

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        return self.board.copy(), 0.0, False, False, {"action_mask": self.mask.copy()}


def single(env: Any, steps: int = 10_000) -> Workload:
    """One Gymnasium-style environment, resets included."""
    actions = np.random.default_rng(0).integers(4, size=steps).tolist()
    env.reset(seed=0)

    def run() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return steps

    return run


def batch(num_envs: int, **arguments: Any) -> Workload:
    """A `VecGame2048`, played on until its games are of all ages."""
    envs = game2048.VecGame2048(num_envs, **arguments)
    envs.reset(seed=0)
    rows = _rounds(num_envs)
    actions = list(np.random.default_rng(0).integers(4, size=(rows, num_envs)))

    def run() -> int:
        for row in actions:
            # Held until the next step returns, as a training loop holds them.
            _outputs = envs.step(row)
        return rows * num_envs

    for _ in range(512 // rows):
        run()
    return run


def match3_batch(num_envs: int = 1024, **arguments: Any) -> Workload:
    """A `VecMatch3` under random legal moves. Choosing them is part of the work."""
    envs = game2048.VecMatch3(num_envs, **arguments)
    envs.reset(seed=0)

    def run() -> int:
        # An episode is 30 moves. The step that restarts it takes time, and is not counted.
        for _ in range(31):
            _outputs = envs.step(envs.sample_actions())
        return 30 * num_envs

    return run


def floor(num_envs: int, **arguments: Any) -> Workload:
    """NumPy allocating and filling the arrays that a `VecGame2048`'s step returns, and no more."""
    *arrays, info = game2048.VecGame2048(num_envs, **arguments).step(np.zeros(num_envs, int))
    arrays += [array for key, array in info.items() if not key.startswith("_")]
    layouts = [(array.shape, array.dtype) for array in arrays]
    rounds = _rounds(num_envs)

    def run() -> int:
        for _ in range(rounds):
            outputs = [np.empty(shape, dtype) for shape, dtype in layouts]
            for output in outputs:
                output.fill(1)
        return rounds * num_envs

    return run


def _rounds(num_envs: int) -> int:
    return min(max(2**18 // num_envs, 16), 512)


def measure(
    workloads: Mapping[str, Workload], seconds: float, rounds: int = 10
) -> dict[str, float]:
    """Each workload's steps a second in its best round. They take turns, to share the noise."""
    rates = dict.fromkeys(workloads, 0.0)
    with ProgressBar("measuring", rounds * len(workloads)) as bar:
        for round_ in range(rounds):
            for index, (name, run) in enumerate(workloads.items(), 1):
                run()  # warms the caches
                start = time.perf_counter()
                steps = run()
                while (elapsed := time.perf_counter() - start) < seconds / rounds:
                    steps += run()
                rates[name] = max(rates[name], steps / elapsed)
                bar.update(round_ * len(workloads) + index)
    return rates


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return (
        f"game2048 {game2048.__version__} ({game2048.simd_backend()}), "
        f"{next(models, platform.machine())}, "
        f"Python {platform.python_version()}, NumPy {np.__version__}"
    )


def print_rates(rates: Mapping[str, float]) -> None:
    width = max(map(len, rates))
    print(f"{'work':<{width}}  {'steps/s':>13}  {'ns/step':>9}")
    for name, rate in rates.items():
        print(f"{name:<{width}}  {rate:>13,.0f}  {1e9 / rate:>9,.1f}")


def add_to(commands: options.Commands) -> None:
    add = options.add_command(
        commands, "bench", main, "Benchmark the environments on this machine, in steps per second."
    )
    add("--seconds", type=options.positive, default=1.0, help="Time each workload for this long.")


def main(seconds: float) -> None:
    print(describe_machine())
    workloads = {
        COPYING: single(CopyingEnv()),
        "1 game": single(game2048.Game2048()),
        "64 games": batch(64),
        "4,096 games": batch(4096),
        "4,096 games, NumPy's floor": floor(4096),
        **{f"4,096 games, {name}": batch(4096, rules=name) for name in VARIANTS},
        "4,096 games, 3x3": batch(4096, size=3),
        "4,096 games, 5x5": batch(4096, size=5),
        "4,096 games, same_step": batch(4096, autoreset_mode="same_step"),
        "4,096 games, onehot": batch(4096, obs="onehot"),
        "65,536 games, 1 thread": batch(65_536, threads=1),
        "65,536 games, threads=None": batch(65_536),
        "match-3, 1,024 games": match3_batch(),
        "match-3, 1,024 games, gravity": match3_batch(gravity=True),
    }
    print_rates(measure(workloads, seconds))
