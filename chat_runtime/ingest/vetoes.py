"""A reply that an admin vetoes. This works in a thread."""

from functools import partial

from chat_runtime.ingest.incoming import IncomingMessage
from insight_core.admin.review import ban
from insight_core.db.exposures import exposure_of_message, mark_negative
from insight_core.models.exposures import Cause, Exposure
from insight_core.style.similarity import alike
from insight_core.workspace import Workspace


def apply_veto(workspace: Workspace, incoming: IncomingMessage) -> Exposure | None:
    """Ban the quoted reply and what it was made from. Returns its exposure, if it had one."""
    if (quoted := incoming.quoted) is None:
        return None
    with workspace.store.write() as connection:
        exposure = exposure_of_message(connection, incoming.chat.id, quoted.user_id, quoted.message_id)
        if exposure:
            mark_negative(connection, exposure.turn_id, Cause.VETO)
    sources = exposure.source_ids if exposure and not exposure.control else ()
    # Most sources were merely typical. To ban their words would take "确实" from the bot for good.
    taken_up = partial(alike, quoted.text)
    ban(workspace, incoming.chat, sources, lines=[quoted.text], missing_ok=True, words_if=taken_up)
    return exposure
