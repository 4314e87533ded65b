import default_signals  # noqa: F401
