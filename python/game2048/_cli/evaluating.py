"""`game2048 eval`."""

import json
from pathlib import Path
from typing import Any

from ..agents._evaluation import evaluate
from ..agents._plots import check_picture
from . import choosing, options


def add_to(commands: options.Commands) -> None:
    add = options.add_command(
        commands,
        "eval",
        run,
        "score an agent on fresh games",
        "eval greedy",
        "eval agent.safetensors --depth 2 --games 100",
        "eval perfect --size 2x3 --rules chain --json",
        "eval greedy --game match3 --gravity",
    )
    add("agent", help=choosing.HELP)
    add("--games", type=options.whole(1, 2**24), default=1000, help="to play")
    add("--seed", type=options.seed, default=0, help="for the games")
    add(
        "--threads", type=options.whole(1, 1024), help="they change no result (default: every core)"
    )
    choosing.add_game_options(add)
    choosing.add_options(add)
    add("--plot", type=Path, metavar="PICTURE", help="draw the scores into this file")
    add("--json", dest="as_json", action="store_true", help="print the result as JSON")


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
    chosen, arguments = choosing.choose_with_game(agent, **choice)
    report = evaluate(chosen, games, seed, threads, **arguments)
    print(json.dumps(report.to_dict()) if as_json else report, flush=True)
    if plot:
        report.plot(plot)
