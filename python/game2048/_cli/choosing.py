"""Choosing an agent and its game on the command line."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import agents
from .._envs.registry import GAMES
from .._games.game2048.rules import Rules
from . import options

USUAL = "expectimax, or greedy under a combo"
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


def add_game_options(add: Callable[..., Any]) -> None:
    add("--game", choices=GAMES, help="random and greedy also play match3 (default: 2048)")
    add(
        "--size",
        type=options.size,
        help="of the board, as 4 or 3x5 (default: the agent's or the game's)",
    )
    options.add_rules(add, "the agent's, or classic")
    add("--kinds", type=options.whole(3, 8), help="in match3 (default: 5)")
    add("--gravity", action="store_true", default=None, help="in match3")
    add(
        "--max-moves",
        type=options.whole(1, 2**63),
        metavar="MOVES",
        help="end each game there, as a large board needs (default: never, or 30 in match3)",
    )


def choose_with_game(
    name: str,
    game: str | None,
    size: tuple[int, int] | None,
    rules: Rules | None,
    kinds: int | None,
    gravity: bool | None,
    max_moves: int | None,
    **choice: Any,
) -> tuple[agents.Agent, dict[str, Any]]:
    """The agent, and the arguments of its game that the user gave."""
    if game == "match3":
        if rules:
            raise ValueError("--rules is for 2048, not for match3")
        if name not in ("random", "greedy"):
            raise ValueError(f"{name} cannot play match3: random and greedy can")
        agent = replace(choose(name, size, None, **choice), game=game, gravity=bool(gravity))  # type: ignore[type-var]
        return agent, options.given(size=size, kinds=kinds, max_moves=max_moves)
    if kinds or gravity:
        raise ValueError("--kinds and --gravity need --game match3")
    return choose(name, size, rules, **choice), options.given(
        size=size, rules=rules, max_episode_steps=max_moves
    )


def usual(rules: Rules | None) -> str:
    """The agent for one who named none. A search cannot serve a combo."""
    return "greedy" if rules and rules.combo else "expectimax"


def choose(
    name: str,
    size: tuple[int, int] | None = None,
    rules: Rules | None = None,
    depth: int | None = None,
    move_seconds: float | None = None,
    playouts: int | None = None,
) -> agents.Agent:
    search = options.given(depth=depth, seconds=move_seconds)
    if search and rules and rules.combo:
        raise ValueError("--depth and --move-seconds are for a search, which cannot serve a combo")
    if search and name in NAMES and name != "expectimax":
        raise ValueError(f"--depth and --move-seconds are for expectimax or a file, not for {name}")
    if playouts and name != "montecarlo":
        raise ValueError(f"--playouts is for montecarlo, not for {name}")
    ruled = options.given(rules=rules)
    match name:
        case "random":
            return agents.Random(**ruled)
        case "greedy":
            return agents.Greedy(**ruled)
        case "montecarlo":
            return agents.MonteCarlo(**options.given(playouts=playouts), **ruled)
        case "expectimax":
            return agents.Expectimax(**search, **ruled)
        case "perfect":
            return agents.Solution(size or 4, **ruled)
    if not Path(name).exists():
        raise ValueError(f"the agent must be {HELP}, and there is no file {name!r}")
    trained = agents.NTuple.load(name)
    return agents.Expectimax(value=trained, **search, **ruled) if search else trained
