"""Freshness checks and alerts."""

import dagster as dg

from insight_core.settings import Settings


def health_definitions(settings: Settings) -> dg.Definitions:
    return dg.Definitions()
