"""`game2048 train`."""

import argparse
import json
import signal
from pathlib import Path
from typing import Any

from ..agents import NTuple
from ..agents._evaluation import evaluate
from ..agents._plots import check_picture
from . import options

MINUTES = 30
# It overtakes "4x6" after some minutes.
NETWORK = "8x6"
DESIGN = ("network", "size", "rules", "short_tuples", "stages", "initial_value", "coherence")


def _network(text: str) -> str | list[list[int]]:
    if "," not in text:
        return text
    try:
        return [[int(cell) for cell in cells.split(",")] for cells in text.split()]
    except ValueError:
        message = f"must be a name, or tuples of cells as '0,1,2,3 4,5,6,7', got {text!r}"
        raise argparse.ArgumentTypeError(message) from None


def add_to(commands: options.Commands) -> None:
    add = options.add_command(
        commands,
        "train",
        run,
        "train an n-tuple agent, and save it",
        "train --network 4x6 --minutes 1 --plot curve.png",
        "train --resume --minutes 10",
        "train small.safetensors --network small --episodes 10000 --threads 1",
    )
    switch = argparse.BooleanOptionalAction
    add("path", nargs="?", type=Path, default="agent.safetensors", help="where to save the agent")
    add("--resume", action="store_true", help="load the agent from there, and train it further")
    add("--minutes", type=options.positive, help=f"stop after this long (default: {MINUTES})")
    add("--episodes", type=options.whole(1, 2**53), help="stop after this many games instead")
    add("--seed", type=options.seed, help="for the games (default: 0, or the resumed run's)")
    add("--threads", type=options.whole(1, 1024), help="1 repeats exactly (default: every core)")
    add("--network", type=_network, help="small, 4x6, 8x6 (the default), or as '0,1,2,3 4,5,6,7'")
    add("--size", type=options.size, help="of the board, as 4 (the default) or 3x5")
    options.add_rules(add)
    add("--short-tuples", action=switch, help="add four to a named network (default: on)")
    add(
        "--stages",
        type=options.whole(2, 2**62),
        nargs="+",
        metavar="TILE",
        help="that each begin a new stage",
    )
    add("--initial-value", type=float, metavar="SCORE", help="of every afterstate (default: 0)")
    add("--coherence", action=switch, help="a learning rate for each weight (default: on)")
    add(
        "--learning-rate", type=float, metavar="RATE", help="(default: 1, or 0.1 without coherence)"
    )
    add("--td-lambda", type=float, metavar="LAMBDA", help="of TD(lambda) (default: 0.5)")
    add("--restarts", action=switch, help="play games' endings again (default: on)")
    add(
        "--checkpoint-minutes",
        type=options.positive,
        default=5.0,
        metavar="MINUTES",
        help="between two saves",
    )
    add(
        "--games",
        type=options.whole(0, 2**24),
        help="to evaluate on at the end (default: 1000, and none on a board of over 16 cells)",
    )
    add("--plot", type=Path, metavar="PICTURE", help="draw the learning curve into this file")
    add("--json", dest="as_json", action="store_true", help="print the result as JSON")


def run(
    path: Path,
    resume: bool,
    minutes: float | None,
    checkpoint_minutes: float,
    games: int | None,
    plot: Path | None,
    as_json: bool,
    **learning: Any,
) -> None:
    design = options.given(**{name: learning.pop(name) for name in DESIGN})
    if resume and design:
        flag = "--" + next(iter(design)).replace("_", "-")
        raise ValueError(f"{flag} cannot go with --resume: the saved agent fixes it")
    if path.is_file() and not resume:
        raise ValueError(f"{path} exists: go on with --resume, or give another path")
    if plot:
        check_picture(plot)
        if plot.resolve() == path.resolve():
            raise ValueError(f"--plot must not be {path}, where the agent is saved")
    agent = NTuple.load(path) if resume else NTuple(design.pop("network", NETWORK), **design)

    if minutes is None and learning["episodes"] is None:
        minutes = MINUTES
    earlier = agent.episodes
    # Job schedulers end a run so.
    on_termination = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        agent.train(
            minutes and 60 * minutes,
            checkpoint=path,
            checkpoint_seconds=60 * checkpoint_minutes,
            **learning,
        )
    except KeyboardInterrupt as interruption:
        if interruption.args or agent.episodes == earlier:
            raise
        if plot:
            agent.history.plot(plot)
        raise KeyboardInterrupt(f"interrupted; {path} is saved: go on with --resume") from None
    finally:
        signal.signal(signal.SIGTERM, on_termination)
    if plot:
        agent.history.plot(plot)

    if not as_json:
        work = f"{agent.moves:,} moves in {agent.episodes:,} episodes and {agent.seconds:,.0f} s"
        print(f"Saved {path}, trained on {work}", flush=True)
    if games is None:
        # A good agent's game on a larger board can outlast its training.
        games = 1000 if agent.size[0] * agent.size[1] <= 16 else 0
    report = evaluate(agent, games, agent._record()["seed"], learning["threads"]) if games else None
    if as_json:
        totals = {"episodes": agent.episodes, "moves": agent.moves, "seconds": agent.seconds}
        print(json.dumps({"path": str(path), **totals, "evaluation": report and report.to_dict()}))
    elif report:
        print(f"\n{report}")
