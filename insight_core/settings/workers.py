"""Sweeping on several machines."""

from insight_core.settings.section import Section


class WorkerSettings(Section):
    pass
