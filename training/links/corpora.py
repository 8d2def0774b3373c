"""The public corpora, as chats with their quotes hidden and their answers beside them."""

import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zlib import crc32

from insight_core.base.messages.model import Message, Speaker
from insight_core.threads.arrays import WINDOW

_LEADING_MENTION = re.compile(r"\s*@(\S+?)[\s:,]+(?=\S)")


@dataclass(frozen=True, slots=True)
class Chat:
    """A message's seq is its position."""

    group_id: str
    messages: list[Message]
    parents: dict[int, list[int]]  # of the labelled messages; its own seq where one opens a topic

    @property
    def held_out(self) -> bool:
        """A fixed fifth of the chats, for choosing settings and for measuring."""
        return crc32(self.group_id.encode()) % 5 == 0


def read_rows(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def read_annotated(data: Path, name: str) -> list[Chat]:
    """An IRC or Weibo set, such as "irc-train"."""
    links = {
        (row["group_id"], row["message_id"]): row["parents"]
        for row in read_rows(data / f"{name}.links.jsonl.gz")
    }
    chats = []
    for group_id, messages in _read_groups(data, name).items():
        seqs = {message.message_id: message.seq for message in messages}
        parents = {
            message.seq: [seqs[parent] for parent in links[group_id, message.message_id] if parent in seqs]
            for message in messages
            if (group_id, message.message_id) in links
        }
        chats.append(Chat(group_id, messages, parents))
    return chats


def read_gitter(data: Path) -> list[Chat]:
    """A leading mention is a weak label: the parent is any recent message by the person named."""
    chats = []
    for group_id, messages in _read_groups(data, "gitter").items():
        parents = {}
        for message in messages:
            mention = _LEADING_MENTION.match(message.text)
            if mention and message.speaker is Speaker.HUMAN and mention.group(1) != message.sender_name:
                recent = messages[max(message.seq - WINDOW, 0) : message.seq]
                if theirs := [earlier.seq for earlier in recent if earlier.sender_name == mention.group(1)]:
                    parents[message.seq] = theirs
        chats.append(Chat(group_id, messages, parents))
    return chats


def without_leading_mentions(chat: Chat) -> Chat:
    def rewrite(message: Message) -> Message:
        mention = _LEADING_MENTION.match(message.text)
        return replace(message, text=message.text[mention.end() :]) if mention else message

    return replace(chat, messages=[rewrite(message) for message in chat.messages])


def _read_groups(data: Path, name: str) -> dict[str, list[Message]]:
    groups: dict[str, list[Message]] = defaultdict(list)
    for row in sorted(read_rows(data / f"{name}.messages.jsonl.gz"), key=lambda row: row["time"]):
        group = groups[row["group_id"]]
        group.append(
            Message(
                seq=len(group),
                message_id=row["message_id"],
                time=row["time"],
                user_id=row["user_id"],
                sender_name=row["sender_name"],
                text=row["plain_text"],
                speaker=Speaker.OWN_BOT if row["user_id"] == row["bot_id"] else Speaker.HUMAN,
            )
        )
    return groups
