"""The native batch as a Stable-Baselines3 `VecEnv`. Needs the extra `sb3`."""

from ._common.extras import require as _require

_require("stable_baselines3", extra="sb3")

from ._adapters.sb3 import make_vec_env  # noqa: E402

__all__ = ["make_vec_env"]
