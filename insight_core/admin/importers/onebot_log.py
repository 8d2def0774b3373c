"""A log of OneBot v11 events, one a line."""

from collections.abc import Iterator
from typing import TextIO

from insight_core.admin.importers.items import Item, Unwanted, read_each
from insight_core.admin.importers.json_text import first_text, json_object, keyword
from insight_core.admin.importers.lines import numbered_lines
from insight_core.admin.importers.placing import Placement
from insight_core.base.messages.event_fields import Fields
from insight_core.base.messages.events import MessageEvent, RecallEvent, parse_event

_KEYWORDS = {"post_type", "message_type", "notice_type"}
_IDS = ("self_id", "group_id", "user_id", "message_id")


def read_log(file: TextIO, placement: Placement) -> Iterator[Item]:
    return read_each(numbered_lines(file), lambda line: read_event(placement, json_object(line)))


def read_event(placement: Placement, raw: Fields) -> Iterator[Item]:
    for name in raw.keys() & _KEYWORDS:
        raw[name] = keyword(raw, name)
    for name in _IDS:
        if isinstance(raw.get(name), float):
            raw[name] = first_text(raw, name)
    logger = first_text(raw, "self_id")
    if placement.bot_id or not logger:
        raw["self_id"] = placement.bot()
        if logger and first_text(raw, "user_id") == logger:
            raw["user_id"] = raw["self_id"]
    if placement.group_id:
        raw["group_id"] = placement.group_id
    match parse_event(raw, placement.zone):
        case MessageEvent(raw_message):
            yield raw_message
        case RecallEvent() as recall:
            yield recall
        case _:
            yield Unwanted("that are events other than messages and recalls")
