"""What counts as trouble, and who is told."""

from insight_core.settings.section import Section


class AlertSettings(Section):
    pass
