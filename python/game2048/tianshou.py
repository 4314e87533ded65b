"""The native batch as a Tianshou vectorized environment. Needs the extra `tianshou`."""

from ._common.extras import require as _require

_require("tianshou", extra="tianshou")

from ._adapters.tianshou import make_vec_env  # noqa: E402

__all__ = ["make_vec_env"]
