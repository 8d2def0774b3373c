"""Pruning what would otherwise grow for ever."""

import dagster as dg

from insight_core.settings import Settings


def housekeeping_definitions(settings: Settings) -> dg.Definitions:
    return dg.Definitions()
