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
        "eval perfect --size 2x3 --json",
    )
    add("agent", help=choosing.HELP)
    add("--games", type=options.whole(1, 2**24), default=1000, help="to play")
    add("--seed", type=options.seed, default=0, help="for the games")
    add(
        "--threads", type=options.whole(1, 1024), help="they change no result (default: every core)"
    )
    add("--size", type=options.size, help="of the board, as 4 or 3x5 (default: the agent's, or 4)")
    add(
        "--max-moves",
        type=options.whole(1, 2**63),
        metavar="MOVES",
        help="truncate each game, as a large board needs",
    )
    choosing.add_options(add)
    add("--plot", type=Path, metavar="PICTURE", help="draw the scores into this file")
    add("--json", dest="as_json", action="store_true", help="print the result as JSON")


def run(
    agent: str,
    games: int,
    seed: int,
    threads: int | None,
    size: tuple[int, int] | None,
    max_moves: int | None,
    plot: Path | None,
    as_json: bool,
    **choice: Any,
) -> None:
    if plot:
        check_picture(plot)
    arguments = options.given(size=size, max_episode_steps=max_moves)
    report = evaluate(choosing.choose(agent, size, **choice), games, seed, threads, **arguments)
    print(json.dumps(report.to_dict()) if as_json else report, flush=True)
    if plot:
        report.plot(plot)
