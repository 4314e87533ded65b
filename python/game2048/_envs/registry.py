"""The games by name, for `evaluate`, the adapters, the views and the commands."""

import inspect
from typing import NamedTuple

import gymnasium

from .._views.palette import THEMES, Theme
from .batch import BatchEnv
from .single import SingleEnv


class Classes(NamedTuple):
    single: type[SingleEnv]
    batch: type[BatchEnv]


GAMES: dict[str, Classes] = {}


def register(single: type[SingleEnv], batch: type[BatchEnv], theme: Theme) -> None:
    """Makes a game known here and to Gymnasium. `game2048` must export its two classes."""
    GAMES[single._GAME], THEMES[single._GAME] = Classes(single, batch), theme
    for each in (single, batch):
        names = inspect.signature(each.__init__).parameters.keys() - {"self", "render_mode"}
        cures = {name: f"give {name}= when you make the environment" for name in names}
        each._SETTINGS = cures | dict(each._SETTINGS)
    env_id = f"game2048/{single.__name__}-v0"
    if env_id not in gymnasium.registry:
        gymnasium.register(
            env_id,
            entry_point=f"game2048:{single.__name__}",
            vector_entry_point=f"game2048:{batch.__name__}",
        )


def classes_of(game: object) -> Classes:
    if not isinstance(game, str) or game not in GAMES:
        raise ValueError(f"game must be {' or '.join(map(repr, GAMES))}, got {game!r}")
    return GAMES[game]


def games_that_take(argument: str) -> list[str]:
    """The games whose environment has this argument."""
    signatures = {name: inspect.signature(game.single.__init__) for name, game in GAMES.items()}
    return [name for name, signature in signatures.items() if argument in signature.parameters]
