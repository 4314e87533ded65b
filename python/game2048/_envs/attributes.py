"""The Python attributes that users give to the games of a batch.

A batch keeps no Python object for a game. It makes them for the length of a call, so it must hand
each one its attributes, and collect them afterwards.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from .single import SingleEnv

# By the game's index, and then by name. A game without attributes has no entry.
GameAttributes = Mapping[int, Mapping[str, Any]]

# What Gymnasium makes `np_random_seed` when `np_random` is assigned.
_UNKNOWN_SEED = -1


def hand_out(attributes: GameAttributes, games: Sequence[SingleEnv]) -> None:
    for index, own in attributes.items():
        # A pickle may hold a name that the class has taken since.
        game = games[index]
        vars(game).update(item for item in own.items() if not hasattr(type(game), item[0]))


def collect(games: Sequence[SingleEnv], template: SingleEnv) -> GameAttributes:
    """What the games hold beyond `template`, which they were made from."""
    built_in = {*dir(template)}
    collected: dict[int, dict[str, Any]] = {}
    for index, game in enumerate(games):
        if game._np_random_seed == _UNKNOWN_SEED:
            raise _cannot_set("np_random")
        for name, value in vars(game).items():
            if name not in built_in:
                collected.setdefault(index, {})[name] = value
            elif not name.startswith("_") and value is not getattr(template, name):
                raise _cannot_set(name)
    return collected


def are_same(first: GameAttributes, second: GameAttributes) -> bool:
    def identities(attributes: GameAttributes) -> set[tuple[int, str, int]]:
        return {(i, name, id(own[name])) for i, own in attributes.items() for name in own}

    return identities(first) == identities(second)


def _cannot_set(name: str) -> AttributeError:
    # The native step would never look at the new value.
    return AttributeError(f"{name} is the game's own attribute, and cannot be set in a batch")
