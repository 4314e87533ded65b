"""Whole games for the `environment_factory` of TRL's trainers. The extra `trl` installs TRL."""

from ._adapters.trl import Environment

__all__ = ["Environment"]
