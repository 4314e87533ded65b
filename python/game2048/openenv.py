"""The text game as an OpenEnv environment, and its server. Needs the extra `openenv`."""

from ._common.extras import require as _require

_require("openenv", extra="openenv")

from ._adapters.openenv import Action, Environment, Observation, create_app  # noqa: E402

__all__ = ["Action", "Environment", "Observation", "app", "create_app"]

app = create_app()
