"""What we know of one QQ account: its connections, its heartbeat and where it is muted."""

from dataclasses import dataclass, field
from math import inf

from chat_runtime.platforms.onebot.link import Link, Role
from insight_core.base.messages.events import Heartbeat, MuteEvent

_HEARTBEATS_MISSED = 3


@dataclass
class Account:
    links: list[Link] = field(default_factory=list)
    online: bool = True
    heartbeat_due: float = inf
    muted_until: dict[str, int] = field(default_factory=dict)
    muted_groups: set[str] = field(default_factory=set)

    def attach(self, link: Link) -> None:
        # A forward and a reverse connection live side by side, or each would evict the other without end.
        replaced = [old for old in self.links if old.role & link.role and old.is_reverse == link.is_reverse]
        for stale in replaced:
            self.links.remove(stale)
            stale.replace()
        self.links.append(link)
        if Role.EVENT in link.role:
            self.online, self.heartbeat_due = True, inf
            # These have no end, and the notice that lifted one may have been lost in the gap.
            self.muted_groups.clear()

    def detach(self, link: Link) -> None:
        if link in self.links:
            self.links.remove(link)

    def link_for(self, role: Role) -> Link | None:
        return next((link for link in reversed(self.links) if role in link.role), None)

    def note_heartbeat(self, heartbeat: Heartbeat, now: float) -> None:
        self.online = heartbeat.online
        self.heartbeat_due = now + _HEARTBEATS_MISSED * heartbeat.interval if heartbeat.interval else inf

    def note_mute(self, mute: MuteEvent) -> None:
        if not mute.whole_group:
            self.muted_until[mute.chat_id] = mute.until
        elif mute.until:
            self.muted_groups.add(mute.chat_id)
        else:
            self.muted_groups.discard(mute.chat_id)

    def is_muted(self, chat_id: str, now: float) -> bool:
        return chat_id in self.muted_groups or now < self.muted_until.get(chat_id, 0)

    def problem(self, now: float) -> str | None:
        if not self.links:
            return "disconnected"
        if not self.link_for(Role.EVENT):
            return "the Event connection is missing"
        if not self.link_for(Role.API):
            return "the API connection is missing"
        if now > self.heartbeat_due:
            return "heartbeats stopped"
        return None if self.online else "reported offline"
