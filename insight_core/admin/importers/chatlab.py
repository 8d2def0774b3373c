"""ChatLab's JSON and JSONL."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TextIO

from insight_core.admin.importers.items import BadLine, Item, Unwanted, read_each
from insight_core.admin.importers.json_text import an_object, first_text, json_object, keyword
from insight_core.admin.importers.lines import numbered_lines
from insight_core.admin.importers.placing import SYSTEM_USER, Destination, Placement
from insight_core.admin.importers.rendered import rendered_segments, segment, without_quote
from insight_core.base.errors import InputError
from insight_core.base.messages.event_fields import Fields, optional_object

_WORDS = {"0", "7", "25"}  # text, link, reply
_NOTICES = {"22", "23", "80", "81"}  # poke, call, system, recall
_MEDIA = {"1": "image", "2": "record", "3": "video", "4": "file", "5": "face", "8": "location"}
_PRIVATE_MEMBERS = 2


def destination(header: Fields, members: Sequence[Any], placement: Placement) -> Destination | Unwanted:
    meta = optional_object(header, "meta")
    if keyword(meta, "type") == "group":
        return placement.to_group(first_text(meta, "groupId"), first_text(meta, "name"))
    accounts = {first_text(each, "platformId") for each in members if isinstance(each, dict)}
    others = accounts - {first_text(meta, "ownerId") or placement.bot_id}
    return placement.to_private(others.pop() if len(others) == 1 else "")


def read_message(to: Destination, raw: object) -> Iterator[Item]:
    message = an_object(raw)
    kind = keyword(message, "type") or "0"
    parent = segment("reply", id=first_text(message, "replyToMessageId"))
    yield to.message(
        message_id=first_text(message, "platformMessageId"),
        time=message.get("timestamp"),
        sender=first_text(message, "sender") or (SYSTEM_USER if kind in _NOTICES else ""),
        name=first_text(message, "groupNickname", "accountName"),
        segments=[parent, *_body(kind, first_text(message, "content"))],
        is_speech=kind not in _NOTICES,
    )


def read_lines(file: TextIO, placement: Placement) -> Iterator[Item]:
    lines = (each for each in numbered_lines(file) if not _is_comment(each))
    return read_each(lines, _Lines(placement).read)


def _is_comment(entry: tuple[int, str] | BadLine) -> bool:
    match entry:
        case _, str(line):
            return line.startswith("#")
    return False


def _body(kind: str, text: str) -> list[Fields]:
    if kind in _WORDS | _NOTICES:
        return rendered_segments(without_quote(text))
    if kind not in _MEDIA:
        return [segment("json")]
    # A caption stands beside a placeholder. Without one, the content is only a file's name or address.
    captioned = rendered_segments(without_quote(text))
    return captioned if len(captioned) > 1 else [segment(_MEDIA[kind])]


@dataclass
class _Section:
    header: Fields
    placement: Placement
    members: list[Fields] = field(default_factory=list)

    @cached_property
    def to(self) -> Destination | Unwanted:
        return destination(self.header, self.members, self.placement)


@dataclass
class _Lines:
    placement: Placement
    section: _Section | None = None

    def read(self, line: str) -> Iterator[Item]:
        record = json_object(line)
        kind = keyword(record, "_type")
        if kind == "header":
            self.section = _Section(record, self.placement)
        elif self.section is None:
            raise InputError("no header line comes before it")
        elif kind == "member":
            if len(self.section.members) <= _PRIVATE_MEMBERS:
                self.section.members.append(record)
        elif kind != "message":
            raise InputError("_type must be header, member or message")
        elif isinstance(self.section.to, Unwanted):
            yield self.section.to
        else:
            yield from read_message(self.section.to, record)
