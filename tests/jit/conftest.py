import os

import default_signals  # noqa: F401
import jax

# Before the first computation. The tests are short, so compiling is most of their time.
jax.config.update("jax_num_cpu_devices", 4)
jax.config.update("jax_numpy_rank_promotion", "raise")
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0"
