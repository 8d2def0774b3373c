"""Turn a chat's quotes into exercises: hide them, and ask for them back."""

import re
from collections.abc import Sequence
from dataclasses import replace

from insight_core.base.messages.model import Message


def hide_quotes(messages: Sequence[Message]) -> list[Message]:
    """The chat as if nobody had quoted. QQ adds an @ of the quoted person, which goes too."""
    by_seq = {message.seq: message for message in messages}
    hidden = []
    for message in messages:
        if message.quoted_seq is None:
            hidden.append(message)
        elif parent := by_seq.get(message.quoted_seq):
            hidden.append(_without_quote_of(parent, message))
        else:  # the quoted person is unknown, but the automatic @ always comes first
            hidden.append(replace(message, quoted_seq=None, mentions=message.mentions[1:]))
    return hidden


def _without_quote_of(parent: Message, reply: Message) -> Message:
    text = reply.text
    if "@" in text:  # exports spell the @ out
        names = "|".join(re.escape(name) for name in (parent.sender_name, parent.user_id) if name)
        text = re.sub(rf"@(?:{names})\s*", "", text)
    mentions = tuple(user_id for user_id in reply.mentions if user_id != parent.user_id)
    return replace(reply, text=text, mentions=mentions, quoted_seq=None)
