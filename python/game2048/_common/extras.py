"""Optional dependencies."""

import importlib.util


def require(module: str, extra: str) -> None:
    """Fails with what to install, unless `module` is there."""
    if importlib.util.find_spec(module) is None:
        raise ModuleNotFoundError(
            f"This part of game2048 needs {module}, which is not installed. "
            f"To install it, run pip install '.[{extra}]' in your clone of game2048.",
            name=module,
        )
