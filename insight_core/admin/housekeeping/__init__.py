"""Deleting old by-products. Messages, labels and memories are not among them."""

from insight_core.admin.housekeeping.cleanup import Tidied, tidy_up

__all__ = ["Tidied", "tidy_up"]
