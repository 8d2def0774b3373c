"""Telling people from bots."""

from dataclasses import dataclass
from functools import lru_cache

from insight_core.base.messages.model import Speaker

# QQ's official bots, as several public bots list them. Tencent publishes no such list.
_OFFICIAL_BOTS = (
    range(66_600_000, 66_600_001),
    range(2_854_196_301, 2_854_216_400),
    range(3_328_144_510, 3_328_144_511),
    range(3_889_000_000, 3_890_000_000),
    range(4_010_000_000, 4_020_000_000),
)
# The senders of QQ's own notices.
_SYSTEM_ACCOUNTS = frozenset({"0", "10000", "1000000"})


@dataclass(frozen=True)
class Speakers:
    """Applied when messages are read, so that a change to either list covers old messages too."""

    own_bots: frozenset[str] = frozenset()
    other_bots: frozenset[str] = frozenset()

    def of(self, user_id: str, is_speech: bool = True) -> Speaker:
        if not is_speech or user_id in _SYSTEM_ACCOUNTS:
            return Speaker.NOBODY
        if user_id in self.own_bots:
            return Speaker.OWN_BOT
        if user_id in self.other_bots or _is_official_bot(user_id):
            return Speaker.OTHER_BOT
        return Speaker.HUMAN


@lru_cache(maxsize=4096)
def _is_official_bot(user_id: str) -> bool:
    return user_id.isdecimal() and any(int(user_id) in accounts for accounts in _OFFICIAL_BOTS)
