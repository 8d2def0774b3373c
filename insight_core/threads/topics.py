"""Topics follow from the links."""

from collections.abc import Sequence

from insight_core.base.messages.model import Message
from insight_core.threads.linker import Link


def assign_topics(messages: Sequence[Message], links: Sequence[Link]) -> list[int]:
    """Each message's topic, as the seq of the message that opened it.

    A parent from before `messages` counts as an opener, so its replies still share a topic.
    """
    topics: dict[int, int] = {}
    for message, link in zip(messages, links, strict=True):
        parent = link.parent_seq
        topics[message.seq] = message.seq if parent is None else topics.get(parent, parent)
    return [topics[message.seq] for message in messages]
