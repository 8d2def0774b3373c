"""QQChatExporter: V4, V5 and current, as one document or in chunks."""

import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from insight_core.admin.importers.dates import spelled_time
from insight_core.admin.importers.items import Item, Unwanted
from insight_core.admin.importers.json_text import an_object, first_text, keyword, objects
from insight_core.admin.importers.placing import SYSTEM_USER, Destination, Placement
from insight_core.admin.importers.rendered import rendered_segments, segment, without_quote
from insight_core.base.errors import InputError
from insight_core.base.messages.event_fields import Fields, optional_object
from insight_core.base.messages.events import RecallEvent

_SEGMENT_TYPES = {"market_face": "mface", "audio": "record"}
_NOT_SPEECH = {"system", "forward", "json"}
_UNKNOWN = {"", "0", "未知", "unknown"}


class _Element(NamedTuple):
    type: str
    data: Fields


def destination(header: Fields, placement: Placement) -> Destination | Unwanted:
    chat = optional_object(header, "chatInfo")
    peer = _account(chat, "peerUin", "peerUid")
    if keyword(chat, "type") == "group":
        return placement.to_group(peer, first_text(chat, "name"))
    return placement.to_private(peer)


def chunk_files(header: Fields, folder: Path) -> list[Path]:
    chunks = optional_object(header, "chunked").get("chunks")
    if not isinstance(chunks, list):
        raise InputError("the manifest has no list of chunks")
    return [_chunk_file(an_object(chunk), number, folder) for number, chunk in enumerate(chunks, 1)]


def read_message(to: Destination, raw: object) -> Iterator[Item]:
    message = an_object(raw)
    sender, content = optional_object(message, "sender"), optional_object(message, "content")
    is_system = bool(message.get("system") or message.get("isSystemMessage"))
    elements = [
        _Element(keyword(each, "type"), optional_object(each, "data"))
        for each in objects(content, "elements")
    ]
    kinds = {keyword(message, "type"), *(each.type for each in elements)}
    time = message.get("timestamp")
    raw_message = to.message(
        message_id=first_text(message, "id", "messageId"),
        time=spelled_time(time, to.zone) if isinstance(time, str) else time,
        sender=_account(sender, "uin", "uid") or (SYSTEM_USER if sender or is_system else ""),
        name=first_text(sender, "groupCard")
        or first_text(optional_object(message, "rawMessage"), "sendMemberName", "sendNickName")
        or first_text(sender, "nickname", "name"),
        segments=[segment("json")] if kinds & {"forward", "json"} else _segments(content, elements),
        is_speech=not (is_system or kinds & _NOT_SPEECH or _is_recalled(message)),
    )
    yield raw_message
    if _is_recalled(message):  # another source may have stored it before it was recalled
        yield RecallEvent(raw_message.bot_id, raw_message.group_id, raw_message.message_id, raw_message.time)


def _is_recalled(message: Fields) -> bool:
    return bool(message.get("recalled") or message.get("isRecalled"))


def _segments(content: Fields, elements: list[_Element]) -> list[Fields]:
    reply = next(iter(_data_of(elements, "reply")), optional_object(content, "reply"))
    mentions = _data_of(elements, "at") or objects(content, "mentions")
    whole, quoted = first_text(content, "text"), first_text(reply, "content")
    texts = [first_text(data, "text") for data in _data_of(elements, "text")]
    # V4 has only the rendered text, and V5 repeats all of it in a text element.
    if not elements or (whole in texts and (len(elements) > 1 or mentions or content.get("resources"))):
        own = without_quote(whole, quoted)
        for mention in mentions[:100]:
            if name := first_text(mention, "name"):
                own = own.replace(f"@{name.removeprefix('@')}", "", 1)
        body = rendered_segments(own)
    else:
        body = [_segment(each, quoted) for each in elements if each.type not in ("at", "reply")]
    parent = _account(reply, "referencedMessageId", "messageId")
    at = [segment("at", qq=_account(each, "uin", "uid")) for each in mentions]
    return [segment("reply", id=parent), *at, *body]


def _segment(element: _Element, quoted: str) -> Fields:
    if element.type == "text":
        return segment("text", text=without_quote(first_text(element.data, "text"), quoted))
    return segment(_SEGMENT_TYPES.get(element.type, element.type))


def _data_of(elements: list[_Element], kind: str) -> list[Fields]:
    return [each.data for each in elements if each.type == kind]


def _account(fields: Fields, *names: str) -> str:
    """The first of these ids that the exporter could resolve."""
    return next((found for name in names if (found := first_text(fields, name)) not in _UNKNOWN), "")


def _chunk_file(chunk: Fields, number: int, folder: Path) -> Path:
    named = first_text(chunk, "relativePath", "file") or f"chunks/{first_text(chunk, 'fileName')}"
    relative = PureWindowsPath(named)  # reads both kinds of slash, and knows of drives
    path = folder.joinpath(*relative.parts)
    outside = InputError(f"the path of chunk {number} leaves the export's folder")
    if relative.anchor or ".." in relative.parts or "\0" in named:
        raise outside
    for candidate in (path, Path(f"{path}.gz"), folder / "chunks" / path.name):
        if os.path.isfile(candidate):  # noqa: PTH113  # `Path.is_file` raises if a name is too long
            if not candidate.resolve().is_relative_to(folder.resolve()):
                raise outside
            return candidate
    raise InputError(f"chunk {number} is missing from the export's folder")
