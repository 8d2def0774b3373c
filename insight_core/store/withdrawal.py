"""Taking a message's words out of the record."""

from collections.abc import Collection

from sqlalchemy import Connection

from insight_core.store.schema.chat import messages


def blank_messages(connection: Connection, chat_id: int, seqs: Collection[int]) -> None:
    """The rows and their aliases stay, so that a redelivery is still known for one."""
    named = messages.update().where(messages.c.chat_id == chat_id, messages.c.seq.in_(seqs))
    connection.execute(named.values(text="", mentions="", is_speech=False))
