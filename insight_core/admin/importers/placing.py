"""Which bot and chat an export's messages go to, and the ids that it leaves out."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

from cachetools import LRUCache

from insight_core.admin.importers.items import Unwanted
from insight_core.base.errors import InputError
from insight_core.base.files import digest
from insight_core.base.messages import event_fields as read
from insight_core.base.messages.event_fields import Fields
from insight_core.base.messages.model import RawMessage
from insight_core.base.messages.private import private_chat_id

# No real account: whoever made the export must go on counting as a person.
DEFAULT_BOT = "imported"
SYSTEM_USER = "0"

_NAME_CHARACTER = re.compile("[A-Za-z0-9\u4e00-\u9fff]")
_IDS_REMEMBERED = 50_000


class MadeUpIds:
    """The same message gets the same id in every export. A real repeat gets the next one."""

    def __init__(self) -> None:
        self._uses: LRUCache[tuple[str, str], int] = LRUCache(_IDS_REMEMBERED)

    def next(self, chat_id: str, user_id: str, time: int, text: str) -> str:
        # So short a digest tells one second's messages apart, but does not give recalled words away.
        said = unicodedata.normalize("NFC", f"{user_id} {text}")
        stem = f"{time}-{digest(said.encode())[:4]}"
        use = self._uses[chat_id, stem] = self._uses.get((chat_id, stem), 0) + 1
        return f"{stem}-{use}"


@dataclass(frozen=True)
class Destination:
    bot_id: str
    chat_id: str
    zone: ZoneInfo
    ids: MadeUpIds

    def message(
        self,
        *,
        message_id: str,
        time: object,
        sender: str,
        name: str,
        segments: list[Fields],
        is_speech: bool,
    ) -> RawMessage:
        """Read as a live message is, so that the two are known for one. `message_id` may be empty."""
        fields = {"id": message_id, "time": time, "sender": sender or None, "message": segments}
        user_id, seconds = read.opaque_id(fields, "sender"), read.moment(fields, self.zone)
        content = read.content(fields)
        return RawMessage(
            self.bot_id,
            self.chat_id,
            read.opaque_id(fields, "id")
            if message_id
            else self.ids.next(self.chat_id, user_id, seconds, content.text),
            seconds,
            user_id,
            read.display_name({"card": name}),
            content.text,
            content.mentions,
            content.quote_id,
            content.is_speech and is_speech,
        )


@dataclass
class Placement:
    """`bot_id` and `group_id`, where given, replace those in the file. `say` is told each default once."""

    zone: ZoneInfo
    file_name: str
    say: Callable[[str], None]
    bot_id: str | None = None
    group_id: str | None = None
    ids: MadeUpIds = field(default_factory=MadeUpIds)
    _said: set[str] = field(default_factory=set)

    def bot(self) -> str:
        if self.bot_id is None:
            self._say_once(f"names no bot, so it is filed under the bot {DEFAULT_BOT}; --bot sets another")
        return self.bot_id or DEFAULT_BOT

    def group(self, own_id: str = "", name: str = "") -> str:
        if self.group_id:
            return self.group_id
        try:
            return read.folder_id({"id": own_id}, "id")
        except InputError:
            basis = own_id or name.strip() or re.sub(r"(?i)(\.(jsonl?|[ct]sv|txt|gz))+$", "", self.file_name)
        readable = "".join(_NAME_CHARACTER.findall(basis))[:16] or "group"
        made_up = f"{readable}-{digest(basis.encode(errors='replace'))[:8]}"
        self._say_once(f"names no usable group id, so it is filed under {made_up}; --group sets another")
        return made_up

    def to_group(self, own_id: str = "", name: str = "") -> Destination:
        return Destination(self.bot(), self.group(own_id, name), self.zone, self.ids)

    def to_private(self, peer: str = "") -> Destination | Unwanted:
        try:
            peer = read.opaque_id({"peer": peer}, "peer")
        except InputError:
            return Unwanted("in private chats that do not name the other person's account")
        return Destination(self.bot(), private_chat_id(self.bot(), peer), self.zone, self.ids)

    def _say_once(self, note: str) -> None:
        if note not in self._said:
            self._said.add(note)
            self.say(note)
