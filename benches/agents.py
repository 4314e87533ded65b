"""The solver's speed, the gain from a second training thread, and that from downgrading tiles.

python benches/agents.py [solver] [threads] [downgrading] [--beside PYTHON]

Each measurement runs in a new process, so that another build can take its turn beside this one.
"""

import argparse
import hashlib
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import game2048
from game2048 import agents

WARM_UP_SECONDS = 1.5
TRAINING_SECONDS = 4.0
ROUNDS = 3
LATE_GAMES = 100


def solve() -> dict[str, Any]:
    start = time.perf_counter()
    solution = game2048.solve(3, progress=False)
    seconds = time.perf_counter() - start
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    envs, digest = game2048.VecGame2048(200, 3), hashlib.sha256()
    boards, _ = envs.reset(seed=0)
    for _ in range(1000):
        digest.update(solution.action_values(boards).tobytes())
        boards = envs.step(solution.act(boards))[0]
    values = f"{solution.num_states:,} states, {solution.expected_score}, {digest.hexdigest()[:8]}"
    return {"seconds": seconds, "gigabytes": gigabytes, "values": values}


def train(network: str, threads: int, seed: int) -> float:
    """The moves a second, once the tables' memory has been touched."""
    agent = agents.NTuple(network)
    agent.train(WARM_UP_SECONDS, seed=seed, threads=threads, progress=False)
    before = agent.moves
    agent.train(TRAINING_SECONDS, threads=threads, progress=False)
    return (agent.moves - before) / TRAINING_SECONDS


def play(path: str, boards: list[Any], settings: dict[str, Any]) -> list[float]:
    """The points of each game, from start boards that the seed draws."""
    searcher = agents.Expectimax(2, agents.NTuple.load(path), **settings)
    envs = game2048.VecGame2048(LATE_GAMES)
    envs.set_start_boards(boards, 1.0)
    obs, _ = envs.reset(seed=0)
    points, playing = np.zeros(LATE_GAMES), np.arange(LATE_GAMES)
    while len(playing):
        actions = np.zeros(LATE_GAMES, np.int64)
        actions[playing] = searcher.act(obs[playing])
        obs, rewards, terminated, _, _ = envs.step(actions)
        points[playing] += rewards[playing]
        playing = playing[~terminated[playing]]
    return list(points)


def elsewhere(python: str, *calls: list[Any]) -> list[Any]:
    """Makes the calls at the same time, each in a process of its own."""
    commands = [[python, __file__, "--call", json.dumps(call)] for call in calls]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    return [json.loads(process.communicate()[0]) for process in processes]


def solver(builds: dict[str, str], _: argparse.Namespace) -> None:
    for name, python in builds.items():
        (found,) = elsewhere(python, ["solve"])
        print(name, "solve(3): {seconds:.1f} s, {gigabytes:.2f} GB; {values}".format(**found))


def threads(builds: dict[str, str], arguments: argparse.Namespace) -> None:
    ratios: dict[str, list[float]] = {name: [] for name in builds}
    for seed in range(ROUNDS):
        for name, python in builds.items():
            apart = sum(elsewhere(python, *[["train", arguments.network, 1, seed]] * 2))
            (together,) = elsewhere(python, ["train", arguments.network, 2, seed])
            ratios[name].append(together / apart)
            print(f"{name} moves/s: two threads {together:,.0f}, two processes {apart:,.0f}")
    for name, found in ratios.items():
        print(f"{name} two threads make {statistics.median(found):.2f} of two processes' moves")


def downgrading(builds: dict[str, str], arguments: argparse.Namespace) -> None:
    """The start boards are the first with an 8192 in the agent's games, with that tile raised."""
    agent = agents.NTuple.load(arguments.agent) if arguments.agent else agents.NTuple.pretrained()
    steps = game2048.rollout(agent, 200, seed=1, progress=False).exponents
    has_tile = steps.max((1, 2)) >= 13
    boards = game2048.encode(steps[1:][has_tile[1:] & ~has_tile[:-1]], "values")
    players = [(name, python, {}) for name, python in builds.items()]
    players += [("this", sys.executable, {"downgrade": tile}) for tile in arguments.downgrade]
    with tempfile.TemporaryDirectory() as folder:
        agent.save(path := Path(folder, "agent.safetensors"), weights_only=True)
        for tile in (32768, 65536):
            late = np.where(boards == 8192, tile, boards).tolist()
            for name, python, settings in players:
                (points,) = elsewhere(python, ["play", str(path), late, settings])
                margin = 1.96 * statistics.stdev(points) / len(points) ** 0.5
                print(f"{name} from {tile} {settings}: {np.mean(points):,.0f} +- {margin:,.0f}")


def main() -> None:
    parts = {part.__name__: part for part in (solver, threads, downgrading)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--beside", metavar="PYTHON", help="a Python that has another build")
    parser.add_argument("--network", default="4x6", help="the one to train")
    parser.add_argument("--agent", help="a saved agent to search with, and not the pretrained one")
    parser.add_argument("--downgrade", type=int, nargs="+", default=[32768, 8192], metavar="TILE")
    parser.add_argument("--call", type=json.loads, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.call:
        name, *given = arguments.call
        print(json.dumps(globals()[name](*given)))
        return
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()}")
    builds = {"this": sys.executable} | ({"other": arguments.beside} if arguments.beside else {})
    for name in arguments.parts or parts:
        parts[name](builds, arguments)


if __name__ == "__main__":
    main()
