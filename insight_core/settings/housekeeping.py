"""How long by-products are kept."""

from insight_core.settings.section import Section


class HousekeepingSettings(Section):
    pass
