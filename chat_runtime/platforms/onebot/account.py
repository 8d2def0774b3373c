"""What we know of one QQ account: its connections, whether it is logged in, and its temporary sessions."""

from dataclasses import dataclass, field
from math import inf

from cachetools import LRUCache

from chat_runtime.platforms.onebot.link import Link, Role
from insight_core.base.messages.events import Heartbeat, TemporarySession

_HEARTBEATS_MISSED = 3
_SESSIONS_KEPT = 10_000


@dataclass
class Account:
    links: list[Link] = field(default_factory=list)
    online: bool = True
    heartbeat_due: float = inf
    # The notice's own time. Apart from `online`, since Lagrange's heartbeat says online whatever happens.
    logged_out_at: int | None = None
    sessions: LRUCache[str, TemporarySession] = field(default_factory=lambda: LRUCache(_SESSIONS_KEPT))

    def attach(self, link: Link) -> None:
        # A forward and a reverse connection live side by side, or each would evict the other without end.
        replaced = [old for old in self.links if old.role & link.role and old.is_reverse == link.is_reverse]
        for stale in replaced:
            self.links.remove(stale)
            stale.replace()
        self.links.append(link)
        if Role.EVENT in link.role:
            self.note_login()
            self.heartbeat_due = inf

    def detach(self, link: Link) -> None:
        if link in self.links:
            self.links.remove(link)

    def link_for(self, role: Role) -> Link | None:
        return next((link for link in reversed(self.links) if role in link.role), None)

    def note_heartbeat(self, heartbeat: Heartbeat, now: float) -> None:
        if heartbeat.online and not self.online:
            self.note_login()
        self.online = heartbeat.online
        self.heartbeat_due = now + _HEARTBEATS_MISSED * heartbeat.interval if heartbeat.interval else inf

    def note_login(self) -> None:
        self.online, self.logged_out_at = True, None

    def note_message(self, time: int) -> None:
        """One from before the logout may still have been on its way, and proves nothing."""
        if self.logged_out_at is not None and time >= self.logged_out_at:
            self.logged_out_at = None

    @property
    def is_reported_offline(self) -> bool:
        return not self.online or self.logged_out_at is not None

    def problem(self, now: float) -> str | None:
        if not self.links:
            return "disconnected"
        if not self.link_for(Role.EVENT):
            return "the Event connection is missing"
        if not self.link_for(Role.API):
            return "the API connection is missing"
        if now > self.heartbeat_due:
            return "heartbeats stopped"
        return "reported offline" if self.is_reported_offline else None
