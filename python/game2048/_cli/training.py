"""`game2048 train`."""

import argparse
import json
from pathlib import Path
from typing import Any

from .._common.checkpoints import sole_writer
from .._common.signals import ending_as_ctrl_c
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
        raise options.refusal(
            "a name, or tuples of cells such as '0,1,2,3 4,5,6,7'", text
        ) from None


def add_to(commands: options.Commands) -> None:
    add = options.add_command(
        commands,
        "train",
        run,
        "Train an n-tuple agent by TD learning, and save it. Ctrl-C stops early and saves.",
        "train --network 4x6 --minutes 1 --plot curve.png",
        "train --resume --minutes 10",
        "train small.safetensors --network small --episodes 10000 --threads 1",
    )
    switch = argparse.BooleanOptionalAction
    add(
        "path",
        nargs="?",
        type=Path,
        default="agent.safetensors",
        help="Save the agent in this file.",
    )
    add(
        "--resume", action="store_true", help="Load the agent from that file, and train it further."
    )
    add(
        "--minutes",
        type=options.positive,
        help=f"Stop after this many minutes. The default is {MINUTES}, unless you give --episodes.",
    )
    add("--episodes", type=options.whole(1, 2**53), help="Stop after this many games.")
    add(
        "--seed",
        type=options.seed,
        help="Seed the games. The default is 0, or the seed of the resumed run.",
    )
    add(
        "--threads",
        type=options.whole(1, 1024),
        help="Use this many threads. Only a run on one thread is exactly reproducible. "
        "The default is every core.",
    )
    add(
        "--network",
        type=_network,
        help="Choose the network: small, 4x6, 8x6, or tuples of cells such as '0,1,2,3 4,5,6,7'. "
        f"The default is {NETWORK}.",
    )
    options.add_size(add)
    options.add_rules(add)
    add(
        "--short-tuples",
        action=switch,
        help="Add four short tuples to a named network, to learn faster. It is on by default.",
    )
    add(
        "--stages",
        type=options.whole(2, 2**62),
        nargs="+",
        metavar="TILE",
        help="Switch to a separate set of weights when a game reaches each of these tiles.",
    )
    add(
        "--initial-value",
        type=float,
        metavar="SCORE",
        help="Give every afterstate this value before training. The default is 0.",
    )
    add(
        "--coherence",
        action=switch,
        help="Adapt each weight's learning rate by temporal coherence. It is on by default.",
    )
    add(
        "--learning-rate",
        type=float,
        metavar="RATE",
        help="Set the learning rate. The default is 1, or 0.1 with --no-coherence.",
    )
    add(
        "--td-lambda",
        type=float,
        metavar="LAMBDA",
        help="Set the lambda of TD(lambda). The default is 0.5.",
    )
    add(
        "--restarts",
        action=switch,
        help="Play on from the middle of each finished game, to practise its hard part. "
        "It is on by default.",
    )
    add(
        "--checkpoint-minutes",
        type=options.positive,
        default=5.0,
        metavar="MINUTES",
        help="Save a checkpoint at this interval.",
    )
    add(
        "--games",
        type=options.whole(0, 2**24),
        help="Evaluate on this many games at the end. The default is 1000, "
        "or 0 on a board of more than 16 cells.",
    )
    options.add_outputs(add, "the learning curve")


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
        flag = options.flag(next(iter(design)))
        raise ValueError(f"{flag} cannot go with --resume, because the saved agent fixes it.")
    if plot:
        check_picture(plot)
        if plot.resolve() == path.resolve():
            raise ValueError(f"--plot must not be {path}, where the agent is saved.")
    if minutes is None and learning["episodes"] is None:
        minutes = MINUTES

    # The file is reserved before it is looked at, so that no other run can change it after that.
    with sole_writer(path), ending_as_ctrl_c():
        if path.is_file() and not resume:
            raise ValueError(
                f"{path} already exists. Continue with --resume, or give another path."
            )
        agent = NTuple.load(path) if resume else NTuple(design.pop("network", NETWORK), **design)
        earlier = agent.episodes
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
            raise KeyboardInterrupt(
                f"Training was interrupted, and {path} is saved. Continue with --resume."
            ) from None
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
