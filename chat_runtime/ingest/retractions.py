"""Taking things back: a recalled message, and a reply that an admin vetoes. Both work in a thread."""

from chat_runtime.ingest.incoming import IncomingMessage
from insight_core.admin.review import ban, withdraw_messages
from insight_core.base.messages.events import RecallEvent
from insight_core.base.messages.speakers import Speakers
from insight_core.db.chats import find_chat
from insight_core.db.exposures import exposure_of_message, mark_negative
from insight_core.db.history import find_seq, read_by_seq
from insight_core.models.exposures import Cause, Exposure
from insight_core.workspace import Workspace

_CLOCK_SKEW = 60


def apply_recall(workspace: Workspace, event: RecallEvent) -> None:
    """An id that we never saw changes nothing."""
    with workspace.store.read() as connection:
        chat = find_chat(connection, event.chat_id)
        seq = chat and find_seq(connection, chat, event.bot_id, event.message_id, event.time + _CLOCK_SKEW)
        if not (chat and seq):
            return
        (message,) = read_by_seq(connection, chat, Speakers(), [seq])
        exposure = exposure_of_message(connection, chat.id, message.user_id, event.message_id)
    if exposure:
        with workspace.store.write() as connection:
            mark_negative(connection, exposure.turn_id, Cause.RECALL)
    withdraw_messages(workspace, chat, [seq])


def apply_veto(workspace: Workspace, incoming: IncomingMessage) -> Exposure | None:
    """Ban the quoted reply and what it was made from. Returns its exposure, if it had one."""
    if (quoted := incoming.quoted) is None:
        return None
    with workspace.store.write() as connection:
        exposure = exposure_of_message(connection, incoming.chat.id, quoted.user_id, quoted.message_id)
        if exposure:
            mark_negative(connection, exposure.turn_id, Cause.VETO)
    sources = exposure.source_ids if exposure and not exposure.control else ()
    # Pairs come first, and only their words were in the prompt. A pattern's cases are everyday replies.
    by_wording = exposure and ("direct_example" in exposure.injection_types or not exposure.injection_types)
    max_pairs = workspace.settings.for_group(incoming.chat.group_id).guidance.max_pairs
    worded = sources[:max_pairs] if by_wording else ()
    ban(workspace, incoming.chat, sources, lines=[quoted.text], missing_ok=True, words_of=worded)
    return exposure
