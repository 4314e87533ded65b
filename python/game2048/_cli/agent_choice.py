"""Choosing an agent and its game on the command line."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import agents
from .._envs.registry import GAMES, classes_of, games_that_take
from .._games.game2048.rules import Rules
from . import options

AGENTS: dict[str, type[agents.Agent]] = {
    "random": agents.Random,
    "greedy": agents.Greedy,
    "montecarlo": agents.MonteCarlo,
    "expectimax": agents.Expectimax,
    "perfect": agents.Solution,
    "expert": agents.Expert,
    "expert-best": agents.Expert,
}
DEFAULT_GAME = "2048"
PRETRAINED = "pretrained"
HELP = f"{', '.join(AGENTS)}, {PRETRAINED}, or a file that 'game2048 train' saved"
USUAL = "The default is expectimax, or greedy where expectimax cannot play."


def add_options(add: Callable[..., Any]) -> None:
    add(
        "--depth",
        type=options.whole(1, 32),
        help="Search this many moves ahead, with expectimax or a trained agent.",
    )
    add(
        "--move-seconds",
        type=options.positive,
        metavar="SECONDS",
        help="Search for this long on each move, with expectimax or a trained agent.",
    )
    add(
        "--playouts",
        type=options.whole(1, 10**9),
        help="Have montecarlo play this many random games for each move. The default is 100.",
    )


def add_game_options(add: Callable[..., Any]) -> None:
    add("--game", choices=GAMES, help=f"Choose the game. The default is {DEFAULT_GAME}.")
    options.add_size(add, "a trained agent's size, or else the game's usual one")
    options.add_rules(add, "a trained agent's rules, or else classic")
    add(
        "--kinds",
        type=options.whole(3, 8),
        help="Play match3 with this many kinds of cell. The default is 5.",
    )
    add("--gravity", action="store_true", default=None, help="Let the cells fall in match3.")
    add(
        "--max-moves",
        type=options.whole(1, 2**63),
        metavar="MOVES",
        help="End each game after this many moves, which a large board needs. "
        "By default, 2048 has no limit and match3 ends after 30.",
    )


def choose_with_game(
    name: str,
    game: str | None,
    max_moves: int | None,
    depth: int | None,
    move_seconds: float | None,
    playouts: int | None,
    **settings: Any,
) -> tuple[agents.Agent, dict[str, Any]]:
    """The agent, and the arguments of its environment that the user gave."""
    game = game or DEFAULT_GAME
    limit = "max_moves" if game in games_that_take("max_moves") else "max_episode_steps"
    arguments = options.given(**settings, **{limit: max_moves})
    for argument in arguments:
        if game not in games_that_take(argument):
            owners = " or ".join(games_that_take(argument))
            raise ValueError(
                f"{options.flag(argument)} does not apply to {game}. It needs --game {owners}."
            )
    if not _plays(name, game):
        able = " or ".join(each for each in AGENTS if _plays(each, game))
        advice = f"Choose {able}." if able else "No agent can."
        raise ValueError(f"The agent {name} cannot play {game}. {advice}")
    agent = choose(name, settings["size"], settings["rules"], depth, move_seconds, playouts)
    if agent.game != game:
        agent = agent._fitted(classes_of(game).single(**arguments))
    return agent, arguments


def _plays(name: str, game: str) -> bool:
    return game in AGENTS.get(name, agents.NTuple)._GAMES


def usual(rules: Rules | None, game: str | None = None) -> str:
    """The agent for a user who named none. A search cannot play under combo rules."""
    can_search = _plays("expectimax", game or DEFAULT_GAME) and not (rules and rules.combo)
    return "expectimax" if can_search else "greedy"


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
        raise ValueError(
            "--depth and --move-seconds ask for a search, which cannot play under combo rules."
        )
    if search and name in AGENTS and name != "expectimax":
        raise ValueError(
            f"--depth and --move-seconds are for expectimax or a trained agent, not for {name}."
        )
    if playouts and name != "montecarlo":
        raise ValueError(f"--playouts is for montecarlo, not for {name}.")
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
        case "expert" | "expert-best":
            # The agent would say so too, but only after building its cache.
            if size not in (None, (4, 4)) or rules not in (None, Rules()):
                raise ValueError("The expert plays only on 4x4, and under the classic rules.")
            return agents.Expert("quick" if name == "expert" else "best")
    if name == PRETRAINED and not Path(name).is_file():
        trained = agents.NTuple.pretrained()
    elif Path(name).exists():
        trained = agents.NTuple.load(name)
    else:
        raise ValueError(f"The agent must be {HELP}, but there is no file {name!r}.")
    return agents.Expectimax(value=trained, **search, **ruled) if search else trained
