"""Which group-days go without injected style."""

from insight_core.base.files import digest
from insight_core.base.settings import GroupSettings


def is_control(bot_id: str, group_id: str, day: str, settings: GroupSettings) -> bool:
    """The same in every process. Raising the share keeps the days that were in control already."""
    hashed = digest(f"{bot_id}:{group_id}:{day}".encode())
    return int(hashed, 16) < settings.experiment.control_share * (1 << 4 * len(hashed))
