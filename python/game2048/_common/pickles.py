"""Keeping pickles readable. They find a class or a function by the name of its module."""

import sys
from collections.abc import Mapping
from typing import Any

PICKLE_VERSION = 1
# Of an object whose games have chosen tiles. A release without them would play other games.
CHOSEN_TILES_VERSION = 2


def check_pickle(state: Mapping[str, Any], latest: int = PICKLE_VERSION) -> None:
    if state["version"] not in range(1, latest + 1):
        raise ValueError(
            f"the pickle has format version {state['version']}, and this release reads "
            f"up to {latest}: upgrade game2048"
        )


def claim_exports(public_module: str) -> None:
    """Makes pickles find this module's exports in it, so that private modules are free to move."""
    module = sys.modules[public_module]
    for export in map(vars(module).get, module.__all__):
        if callable(export) and export.__module__.startswith("game2048."):
            export.__module__ = public_module
