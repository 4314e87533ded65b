"""Choosing an agent on the command line."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import agents
from . import options

NAMES = ("random", "greedy", "montecarlo", "expectimax", "perfect")
HELP = f"{', '.join(NAMES)}, or a file from 'game2048 train'"


def add_options(add: Callable[..., Any]) -> None:
    add("--depth", type=options.whole(1, 32), help="of the search, for expectimax or a file")
    add(
        "--move-seconds",
        type=options.positive,
        metavar="SECONDS",
        help="search for this long on each move",
    )
    add("--playouts", type=options.whole(1, 10**9), help="for montecarlo (default: 100)")


def choose(
    name: str,
    size: tuple[int, int] | None,
    depth: int | None,
    move_seconds: float | None,
    playouts: int | None,
) -> agents.Agent:
    search = options.given(depth=depth, seconds=move_seconds)
    if search and name in NAMES and name != "expectimax":
        raise ValueError(f"--depth and --move-seconds are for expectimax or a file, not for {name}")
    if playouts and name != "montecarlo":
        raise ValueError(f"--playouts is for montecarlo, not for {name}")
    match name:
        case "random":
            return agents.Random()
        case "greedy":
            return agents.Greedy()
        case "montecarlo":
            return agents.MonteCarlo(**options.given(playouts=playouts))
        case "expectimax":
            return agents.Expectimax(**search)
        case "perfect":
            return agents.Solution(size or 4)
    if not Path(name).exists():
        raise ValueError(f"the agent must be {HELP}, and there is no file {name!r}")
    trained = agents.NTuple.load(name)
    return agents.Expectimax(value=trained, **search) if search else trained
