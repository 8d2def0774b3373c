"""The two messages behind an imported example: found among those stored, or else made up."""

from dataclasses import dataclass, fields

from sqlalchemy import ColumnElement, Connection, select

from insight_core.admin.pallas.formats import PallasExample
from insight_core.base.clock import DAY
from insight_core.base.messages.matching import CLOCK_SKEW
from insight_core.base.text import PLACEHOLDER
from insight_core.db.chats import Chat
from insight_core.db.retractions import is_retracted
from insight_core.db.schema.chat import STAND_IN, aliases, chats, messages

_TRIGGERS_TRIED = 50
_RECALLS_TRIED = 5


@dataclass(frozen=True, slots=True)
class SourceRow:
    seq: int
    message_id: str
    text: str
    is_speech: bool
    bot_id: str = STAND_IN
    quote_id: str | None = None

    @property
    def is_withdrawn(self) -> bool:
        return not (self.text or self.is_speech)

    def says(self, words: str) -> bool:
        """Pallas-Bot keeps no media, and cuts long texts."""
        return _bare(words) in _bare(self.text)


_ROW_COLUMNS = [field.name for field in fields(SourceRow)]


class Sources:
    """For a transaction that holds the chat's row lock."""

    def __init__(self, connection: Connection, chat: Chat) -> None:
        self._connection = connection
        self._chat = chat
        self._last_seq = chat.last_seq

    def replies(self, example: PallasExample) -> list[SourceRow]:
        """The stored message, and then any stand-in that was made for it before it was stored."""
        moment = messages.c.time.between(example.created_at - CLOCK_SKEW, example.created_at + CLOCK_SKEW)
        said = self._said_by(example.reply_user_id, moment)
        named = self._named(str(example.bot_id), example.reply_message_id)
        real = [row for row in said if row.bot_id != STAND_IN]
        stored = (
            [row for row in real if row.seq in named]
            or [row for row in real if row.says(example.reply_text)]
            or [row for row in real if row.is_withdrawn]
        )
        return stored[:1] + [row for row in said if row.bot_id == STAND_IN and row.text == example.reply_text]

    def trigger(self, example: PallasExample, reply: SourceRow | None) -> SourceRow | None:
        before = messages.c.time <= example.created_at
        if reply and reply.quote_id:
            named = messages.c.seq.in_(self._named(reply.bot_id, reply.quote_id))
            for row in self._said_by(example.trigger_user_id, before, named):
                if row.is_withdrawn or row.says(example.trigger_text):
                    return row
        recent = self._said_by(example.trigger_user_id, before, messages.c.time > example.created_at - DAY)
        said = [row for row in recent if reply is None or row.seq != reply.seq]
        # Failing its words, a message that its author recalled just before is taken for it.
        withdrawn = next((row for row in said[:_RECALLS_TRIED] if row.is_withdrawn), None)
        return next((row for row in said if row.says(example.trigger_text)), withdrawn)

    def is_recalled(self, example: PallasExample, reply: SourceRow | None, trigger: SourceRow | None) -> bool:
        """A side that was never stored can still be known by its id."""
        unstored = (
            [] if reply and reply.bot_id != STAND_IN else [(str(example.bot_id), example.reply_message_id)]
        )
        if reply and reply.quote_id and not trigger:
            unstored.append((reply.bot_id, reply.quote_id))
        return any(row and row.is_withdrawn for row in (reply, trigger)) or any(
            is_retracted(self._connection, self._chat, bot_id, message_id, example.created_at - DAY)
            for bot_id, message_id in unstored
        )

    def stand_in(self, user_id: int, text: str, time: int, message_id: str = "") -> SourceRow:
        self._last_seq += 1
        row = SourceRow(self._last_seq, message_id, text, is_speech=False)
        where = {"chat_id": self._chat.id, "time": time, "user_id": str(user_id)}
        unknown = {"sender_name": "", "mentions": "", "is_live": False}
        self._connection.execute(
            messages.insert(), {name: getattr(row, name) for name in _ROW_COLUMNS} | where | unknown
        )
        self._connection.execute(chats.update().filter_by(id=self._chat.id).values(last_seq=self._last_seq))
        return row

    def _said_by(self, user_id: int, *conditions: ColumnElement[bool]) -> list[SourceRow]:
        """Newest first."""
        query = (
            select(*(messages.c[name] for name in _ROW_COLUMNS))
            .filter_by(chat_id=self._chat.id, user_id=str(user_id))
            .where(*conditions)
            .order_by(messages.c.time.desc(), messages.c.seq.desc())
        )
        return [SourceRow(*row) for row in self._connection.execute(query.limit(_TRIGGERS_TRIED))]

    def _named(self, bot_id: str, message_id: str) -> set[int]:
        query = select(aliases.c.seq).filter_by(chat_id=self._chat.id, bot_id=bot_id, message_id=message_id)
        return set(self._connection.scalars(query))


def _bare(text: str) -> str:
    return "".join(PLACEHOLDER.sub("", text).split())
