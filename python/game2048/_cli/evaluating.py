"""`game2048 eval`."""

import json
from pathlib import Path
from typing import Any

from ..agents._evaluation import evaluate
from ..agents._plots import check_picture
from . import agent_choice, options


def add_to(commands: options.Commands) -> None:
    add = options.add_command(
        commands,
        "eval",
        run,
        "Evaluate an agent on new games, and report its scores.",
        "eval greedy",
        "eval agent.safetensors --depth 2 --games 100",
        "eval perfect --size 2x3 --rules chain --json",
        "eval greedy --game match3 --gravity",
    )
    add("agent", help=f"Name the agent: {agent_choice.HELP}.")
    add("--games", type=options.whole(1, 2**24), default=1000, help="Play this many games.")
    add("--seed", type=options.seed, default=0, help="Seed the games.")
    add(
        "--threads",
        type=options.whole(1, 1024),
        help="Use this many threads, which does not change the result. The default is every core.",
    )
    agent_choice.add_game_options(add)
    agent_choice.add_options(add)
    options.add_outputs(add, "the scores")


def run(
    agent: str,
    games: int,
    seed: int,
    threads: int | None,
    plot: Path | None,
    as_json: bool,
    **choice: Any,
) -> None:
    if plot:
        check_picture(plot)
    chosen, arguments = agent_choice.choose_with_game(agent, **choice)
    report = evaluate(chosen, games, seed, threads, **arguments)
    try:
        if plot:
            report.plot(plot)
    finally:
        print(json.dumps(report.to_dict()) if as_json else report)
