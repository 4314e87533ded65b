"""Optional dependencies."""

import importlib.util
import sys

NEED_PYTHON_3_11 = ("minari", "openenv", "tianshou", "trl")
"""The extras whose libraries have no release for Python 3.10 that is new enough."""


def require(module: str, extra: str) -> None:
    """Fails with what to install, unless `module` is there."""
    if importlib.util.find_spec(module) is None:
        is_too_old = extra in NEED_PYTHON_3_11 and sys.version_info < (3, 11)
        first = "switch to Python 3.11 or later, and " if is_too_old else ""
        raise ModuleNotFoundError(
            f"This part of game2048 needs {module}, which is not installed. "
            f"To install it, {first}run pip install '.[{extra}]' in your clone of game2048.",
            name=module,
        )
