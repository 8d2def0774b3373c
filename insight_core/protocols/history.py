"""A group's protocols as a view of its whole history: a game's prompt may come only once a week."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, func, select

from insight_core.base.messages.model import Speaker
from insight_core.base.messages.speakers import Speakers
from insight_core.base.safety import SafetyFilter
from insight_core.base.settings.protocols import ProtocolSettings
from insight_core.db.chats import Chat
from insight_core.db.history import read_by_seq
from insight_core.db.schema.chat import messages
from insight_core.protocols.commands import OPENING_MARK, is_safe_command, offered_commands
from insight_core.protocols.documents import ProtocolPatterns
from insight_core.protocols.learning import Case, build_patterns
from insight_core.protocols.templates import Templater

# For each person and command, so that neither a keen player nor a frequent prompt pushes out the others.
_NEWEST_REPLIES = 20

_IN_CHAT = messages.c.chat_id == bindparam("chat")
_POSSIBLE_PROMPTS = (
    select(messages.c.user_id, messages.c.text)
    .where(_IN_CHAT, messages.c.text.contains(OPENING_MARK))
    .execution_options(yield_per=500)
)
_QUOTING = select(
    messages.c.seq,
    func.row_number()
    .over(partition_by=(messages.c.text, messages.c.user_id), order_by=messages.c.time.desc())
    .label("recency"),
).where(_IN_CHAT, messages.c.quote_id.is_not(None), messages.c.text.in_(bindparam("commands")))
_MEMBER_NAMES = select(messages.c.sender_name).where(_IN_CHAT).distinct()


def learn_protocols(
    connection: Connection, chat: Chat, speakers: Speakers, safety: SafetyFilter, settings: ProtocolSettings
) -> ProtocolPatterns:
    offered = {
        command
        for user_id, text in connection.execute(_POSSIBLE_PROMPTS, {"chat": chat.id})
        if speakers.of(user_id) is Speaker.OTHER_BOT
        for command in offered_commands(text)
    }
    commands = [command for command in offered if is_safe_command(command, safety)]
    cases = _cases(connection, chat, speakers, commands) if commands else []
    if not cases:
        return ProtocolPatterns(patterns=[])
    templater = Templater(connection.scalars(_MEMBER_NAMES, {"chat": chat.id}))
    return ProtocolPatterns(patterns=build_patterns(chat.bot_id, chat.group_id, cases, templater, settings))


def _cases(connection: Connection, chat: Chat, speakers: Speakers, commands: Collection[str]) -> list[Case]:
    quoting = _QUOTING.subquery()
    newest = select(quoting.c.seq).where(quoting.c.recency <= _NEWEST_REPLIES)
    seqs = connection.scalars(newest, {"chat": chat.id, "commands": commands}).all()
    replies = read_by_seq(connection, chat, speakers, seqs)
    quoted = {reply.quoted_seq for reply in replies if reply.quoted_seq is not None}
    prompts = {prompt.seq: prompt for prompt in read_by_seq(connection, chat, speakers, quoted)}
    return [Case(prompts[reply.quoted_seq], reply) for reply in replies if reply.quoted_seq in prompts]
