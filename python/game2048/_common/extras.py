"""Optional dependencies."""

import importlib.util


def require(module: str, extra: str) -> None:
    """Fails with what to install, unless `module` is there."""
    if importlib.util.find_spec(module) is None:
        raise ModuleNotFoundError(
            f"this part of game2048 needs {module}, which its extra '{extra}' brings: "
            f"in game2048's clone, run pip install '.[{extra}]'",
            name=module,
        )
