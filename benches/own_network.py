"""What search over a Python function, and rollouts, cost on one core. `make bench` runs this.

python benches/own_network.py [PYTHON]   # also beside the build that this Python has
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np

import game2048
from game2048 import agents, evaluate, rollout

ROUNDS = 5
QUIET = {"threads": 1, "progress": False}
EVALUATE_ELSEWHERE = """
import sys, time, game2048
agent, start = getattr(game2048.agents, sys.argv[1])(), time.perf_counter()
report = game2048.evaluate(agent, 3000, threads=1, progress=False)
print((time.perf_counter() - start) / report.moves.sum())
"""


def seconds_a_step(play: Callable[[], int]) -> float:
    start = time.perf_counter()
    steps = play()
    return (time.perf_counter() - start) / steps


def best_of(timings: dict[str, Callable[[], float]]) -> dict[str, float]:
    """The timings take turns, to share the noise."""
    rounds = [{name: timing() for name, timing in timings.items()} for _ in range(ROUNDS)]
    return {name: min(each[name] for each in rounds) for name in timings}


def count_leaves(positions: np.ndarray, depth: int) -> int:
    """Those of the whole tree, before equal ones are merged."""
    after, _, legal = game2048.afterstates(positions)
    if depth == 1:
        return int(legal.sum())
    outcomes, probabilities = game2048.spawn_outcomes(after[legal])
    return count_leaves(outcomes[probabilities > 0], depth - 1)


def search(teacher: agents.NTuple, depth: int) -> None:
    steps = rollout(teacher, 32, **QUIET).exponents
    positions = steps[np.random.default_rng(0).choice(len(steps), 1024, replace=False)]
    leaves, inside, asked = count_leaves(positions, depth), 0.0, 0

    def value(afterstates: np.ndarray) -> np.ndarray:
        nonlocal inside, asked
        start = time.perf_counter()
        values = teacher.values(afterstates)
        inside, asked = inside + time.perf_counter() - start, asked + len(values)
        return values

    def outside() -> float:
        nonlocal inside, asked
        inside, asked, start = 0.0, 0, time.perf_counter()
        agents.Expectimax(depth, value, cutoff=0).act(positions, progress=False)
        return time.perf_counter() - start - inside

    seconds = min(outside() for _ in range(ROUNDS))
    print(
        f"search, depth {depth}: {1e9 * seconds / leaves:.1f} ns a leaf outside value; "
        f"{leaves:,} leaves, of which {asked / leaves:.0%} are distinct"
    )


def whole_games(name: str, agent: agents.Agent, games: int, other_python: str | None) -> None:
    timings = {
        "evaluate": lambda: seconds_a_step(lambda: evaluate(agent, games, **QUIET).moves.sum()),
        "rollout": lambda: seconds_a_step(lambda: len(rollout(agent, games, **QUIET))),
    }
    if other_python:
        command = [other_python, "-I", "-c", EVALUATE_ELSEWHERE, name]
        timings["the other build's evaluate"] = lambda: float(subprocess.check_output(command))
    found = best_of(timings).items()
    print(f"{name}, ns a move: " + ", ".join(f"{key} {1e9 * each:.1f}" for key, each in found))


def growth() -> None:
    """The process's peak only rises, so the rollouts come in rising order, and before all else."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for steps in (5_000_000, 50_000_000):
        start = time.perf_counter()
        rollout(agents.Greedy(), transitions=steps, **QUIET)
        nanoseconds = 1e9 * (time.perf_counter() - start) / steps
        peak = 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / steps
        print(f"Greedy's rollout of {steps:,} steps: {nanoseconds:.1f} ns and {peak:.1f} B a step")


def main(other_python: str | None = None) -> None:
    growth()
    start = time.perf_counter()
    teacher = agents.NTuple.pretrained()
    print(f"NTuple.pretrained() loads in {time.perf_counter() - start:.3f} s")
    for depth in (2, 3):
        search(teacher, depth)
    whole_games("NTuple", teacher, 200, None)
    whole_games("Random", agents.Random(), 50_000, other_python)
    whole_games("Greedy", agents.Greedy(), 20_000, other_python)


if __name__ == "__main__":
    main(*sys.argv[1:])
