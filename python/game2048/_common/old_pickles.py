"""All that it takes to open the pickles of earlier releases."""

import functools
import importlib
import sys
from types import ModuleType
from typing import Any

from .. import _core

# A pickle names the module of a class or a function, and for a method the class that defines it.
_MOVED = {
    "_arrays": "game2048",
    "_parse": "game2048",
    "_sb3": "game2048._adapters.sb3",
    "_base": "game2048._envs.base",
    "_batch": "game2048._envs.batch",
    "_replay": "game2048._envs.replay",
    "_single": "game2048._envs.single",
    "_match3": "game2048._games.match3.envs",
}


def serve_old_names() -> None:
    """Only a pickle that asks for an old module makes it import the new one."""
    for old, new in _MOVED.items():
        module = sys.modules[f"game2048.{old}"] = ModuleType(f"game2048.{old}")
        vars(module)["__getattr__"] = functools.partial(_attribute_of, new)
    vars(_core).update(Game=_core.Env, Batch=_core.VecEnv)


def _attribute_of(module: str, name: str) -> object:
    # Tools such as `inspect` ask every loaded module for its `__file__`.
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(importlib.import_module(module), name)


def upgrade_env(env: Any) -> None:
    """It knew fewer render modes."""
    env.metadata = env.metadata | {"render_modes": type(env).metadata["render_modes"]}


def upgrade_sb3_env(env: Any) -> None:
    """It had no frame rate, and kept the games' attributes itself, by name and then by game."""
    env.metadata.setdefault("render_fps", env._envs.metadata["render_fps"])
    for name, values in vars(env).pop("_attributes", {}).items():
        known = env._envs._game_attributes
        added = {game: {**known.get(game, {}), name: value} for game, value in values.items()}
        env._envs._game_attributes = {**known, **added}
