"""The games by name, for `evaluate`, `sb3.make_vec_env` and the commands."""

from typing import NamedTuple

from ._batch import BatchEnv
from ._game2048 import Game2048, VecGame2048
from ._match3 import Match3, VecMatch3
from ._single import SingleEnv


class Classes(NamedTuple):
    single: type[SingleEnv]
    batch: type[BatchEnv]


GAMES = {"2048": Classes(Game2048, VecGame2048), "match3": Classes(Match3, VecMatch3)}


def classes_of(game: object) -> Classes:
    if not isinstance(game, str) or game not in GAMES:
        raise ValueError(f"game must be {' or '.join(map(repr, GAMES))}, got {game!r}")
    return GAMES[game]
