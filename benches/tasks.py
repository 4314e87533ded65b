"""What settings for each game, chosen tiles, `orient` and `place` cost on one core, and the scores
of the baselines against adversaries."""

import os
import time

import numpy as np

import game2048
from game2048 import VecGame2048, agents, evaluate
from game2048._cli.bench import Workload, measure

GAMES = 4096
RNG = np.random.default_rng(0)
ACTIONS = RNG.integers(4, size=(256, GAMES))


def stepping(envs: VecGame2048, **options: np.ndarray) -> Workload:
    envs.reset(seed=0, options=options)

    def run() -> int:
        for row in ACTIONS:
            _outputs = envs.step(row)
        return ACTIONS.size

    return run


def chosen_tiles() -> float:
    """The nanoseconds of a step that are not spent in the function."""
    inside, times = [0.0], []

    def first_empty_cell(afterstates: np.ndarray) -> np.ndarray:
        start = time.perf_counter()
        outcomes = 2 * afterstates.reshape(len(afterstates), -1).argmin(1)
        inside[0] += time.perf_counter() - start
        return outcomes

    run = stepping(VecGame2048(GAMES, spawn=first_empty_cell))
    for _ in range(20):
        inside[0], start = 0.0, time.perf_counter()
        steps = run()
        times.append((time.perf_counter() - start - inside[0]) / steps)
    return 1e9 * min(times)


def costs() -> None:
    boards = RNG.choice(game2048.rollout(agents.Greedy(), 100).exponents, GAMES)
    after, _ = game2048.slide(boards, agents.Greedy().act(boards))
    outcomes = 2 * after.reshape(GAMES, -1).argmin(1)
    own = {"four_probability": RNG.random(GAMES), "target": 2 ** RNG.integers(6, 12, GAMES)}
    workloads = {
        "a step": stepping(VecGame2048(GAMES)),
        "a step with settings for each game": stepping(VecGame2048(GAMES), **own),
        "orient": lambda: len(game2048.orient(boards)[0]),
        "place": lambda: len(game2048.place(after, outcomes)),
    }
    for name, rate in measure(workloads, seconds=1).items():
        print(f"{name}: {1e9 / rate:.1f} ns")
    print(f"a step with chosen tiles, outside the function: {chosen_tiles():.1f} ns")


def scores() -> None:
    network = agents.NTuple.pretrained()
    players = {
        "Random": agents.Random(),
        "Greedy": agents.Greedy(),
        "pretrained": network,
        "pretrained, depth 2": agents.Expectimax(2, network),
    }
    for name, player in players.items():
        report = evaluate(player, 200, spawn=network.worst_tiles)
        margin = report.score_interval()[1] - report.mean_score
        print(f"{name}, against the pretrained network: {report.mean_score:,.0f} +- {margin:,.0f}")


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    costs()
    scores()
