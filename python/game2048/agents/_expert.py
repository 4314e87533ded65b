"""The strongest agent."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from .. import _core
from .._common.progress import ProgressBar
from .._common.types import PathLike
from ._agent import Agent

# Each level's name in the engine.
LEVELS = {"quick": "quick", "best": "best"}


def cache_folder(chosen: PathLike | None = None) -> Path:
    import platformdirs

    usual = platformdirs.user_cache_path("game2048", appauthor=False)
    return Path(os.path.expanduser(chosen or os.environ.get("GAME2048_CACHE") or usual)).absolute()


class Expert(Agent):
    """A very strong player of the classic 4x4 game, with exact tables and search.

    The first use computes the tables and trains a network, which takes minutes and gigabytes. They
    are kept in a cache, and an interrupted build goes on where it stopped. Nothing is downloaded.

    A move depends on the position alone. Its action value estimates the chance, in percent, that
    the game lasts until the next 512 is built.

    A pickle holds only the arguments, so loading one on another machine builds the cache there.

    Args:
        level: `"quick"`, or `"best"`, which has more tables and searches deeper.
        cache: The cache's folder. The default is the variable `GAME2048_CACHE`, or else the user's
            cache folder.
        progress: Show a bar on standard error while the cache is built.
    """

    _REBUILT_ON_LOAD = ("_native", "_opened")

    def __init__(
        self,
        level: Literal["quick", "best"] = "quick",
        *,
        cache: PathLike | None = None,
        progress: bool = True,
    ) -> None:
        if not isinstance(level, str) or level not in LEVELS:
            raise ValueError(f"level must be 'quick' or 'best', got {level!r}")
        self.level, self.cache = level, None if cache is None else cache_folder(cache)
        self._open(progress)

    def _open(self, progress: bool) -> None:
        title = "building the expert's cache"
        with ProgressBar(title, _core.Agent.EXPERT_STEPS, progress, delay=2.0) as bar:
            folder = cache_folder(self.cache)
            self._opened = _core.Agent.expert(LEVELS[self.level], folder, bar.update)

    @cached_property
    def _native(self) -> _core.Agent:
        return self._opened

    def _env_arguments(self) -> dict[str, Any]:
        return {"size": (4, 4), "rules": self.rules}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._open(progress=True)

    def __repr__(self) -> str:
        return f"Expert({self.level!r})"
