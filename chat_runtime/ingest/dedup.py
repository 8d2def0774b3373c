"""Our own message comes several times, each by another clock: from the send's response, as the account's
echo, and through every other local account in the chat. Given one time, the store takes them for one."""

from collections import deque
from dataclasses import dataclass, field

from cachetools import FIFOCache

from insight_core.base.messages.model import RawMessage

_ECHO_SECONDS = 3600
_SAME_WORDS_SECONDS = 120
_MESSAGES_KEPT = 10_000
_REPEATS_KEPT = 10
_NO_ID = "0"  # Lagrange has given it to every message


@dataclass(frozen=True, slots=True)
class _Send:
    time: int
    ids: dict[str, str] = field(default_factory=dict)  # by the account that showed it


class Deduplicator:
    def __init__(self) -> None:
        self._accounts: set[str] = set()
        self._by_id = FIFOCache[tuple[str, str, str], int](_MESSAGES_KEPT)
        # Keyed by a hash, so that no words are held past a recall.
        self._by_words = FIFOCache[tuple[str, str, int], deque[_Send]](_MESSAGES_KEPT)

    def first_time(self, raw_message: RawMessage) -> int:
        """The time at which this message was first seen if it is ours, and otherwise its own."""
        self._accounts.add(raw_message.bot_id)
        if raw_message.user_id not in self._accounts:
            return raw_message.time
        if raw_message.user_id != raw_message.bot_id or raw_message.message_id == _NO_ID:
            return self._send_of(raw_message).time
        key = raw_message.bot_id, raw_message.group_id, raw_message.message_id
        first = self._by_id.get(key)
        if first is None or abs(first - raw_message.time) > _ECHO_SECONDS:
            first = self._by_id[key] = self._send_of(raw_message).time
        return first

    def _send_of(self, raw_message: RawMessage) -> _Send:
        """An account shows a message once, so its nth copy of these words is the nth send of them."""
        account, message_id = raw_message.bot_id, raw_message.message_id
        sends = self._by_words.setdefault(
            (raw_message.group_id, raw_message.user_id, hash(raw_message.text)), deque(maxlen=_REPEATS_KEPT)
        )
        near = [each for each in sends if abs(each.time - raw_message.time) <= _SAME_WORDS_SECONDS]
        again = [each for each in near if each.ids.get(account) == message_id != _NO_ID]
        send = next(iter(again or [each for each in near if account not in each.ids]), None)
        if send is None:
            sends.append(send := _Send(raw_message.time))
        send.ids[account] = message_id
        return send
