"""Telegram Desktop's result.json."""

from collections.abc import Iterator

from insight_core.admin.importers.dates import spelled_time
from insight_core.admin.importers.items import Item, Unwanted
from insight_core.admin.importers.json_text import an_object, first_text, keyword
from insight_core.admin.importers.placing import SYSTEM_USER, Destination, Placement
from insight_core.admin.importers.rendered import segment
from insight_core.base.messages.event_fields import Fields

_GROUPS = {"private_group", "private_supergroup", "public_supergroup"}
_PRIVATE = {"personal_chat", "bot_chat"}
_OTHERS = {"saved_messages", "private_channel", "public_channel", "replies", "verification_codes"}
# The sender did not write these, or not as a remark.
_CARD_KEYS = {"forwarded_from", "via_bot", "poll", "contact_information", "game_title", "invoice_information"}


def is_chat(header: Fields) -> bool:
    return keyword(header, "type") in _GROUPS | _PRIVATE | _OTHERS


def is_group(header: Fields) -> bool:
    return keyword(header, "type") in _GROUPS


def destination(header: Fields, placement: Placement) -> Destination | Unwanted:
    if is_group(header):
        return placement.to_group(first_text(header, "id"), first_text(header, "name"))
    if keyword(header, "type") in _PRIVATE:
        return placement.to_private(first_text(header, "id"))
    return Unwanted("in channels and saved messages")


def read_message(to: Destination, raw: object) -> Iterator[Item]:
    message = an_object(raw)
    kind = keyword(message, "type")
    if kind == "unsupported":
        yield Unwanted("that Telegram could not export")
        return
    is_service = kind == "service"
    # A parent in another chat has an id of that chat's.
    parent = "" if "reply_to_peer_id" in message else first_text(message, "reply_to_message_id")
    sender = first_text(message, "from_id", "actor_id").removeprefix("user")
    yield to.message(
        message_id=first_text(message, "id"),
        time=message.get("date_unixtime") or spelled_time(first_text(message, "date"), to.zone),
        sender=sender or (SYSTEM_USER if is_service else ""),
        name=first_text(message, "from", "actor"),
        segments=[segment("reply", id=parent), *_body(message, is_service)],
        is_speech=not is_service,
    )


def _body(message: Fields, is_service: bool) -> list[Fields]:
    if is_service:
        return [segment("text", text=first_text(message, "action"))]
    if message.keys() & _CARD_KEYS:
        return [segment("json")]
    text = message.get("text", message.get("text_entities"))
    return [*_media(message), *map(_part, text if isinstance(text, list) else [text])]


def _media(message: Fields) -> list[Fields]:
    if "photo" in message:
        return [segment("image")]
    if keyword(message, "media_type") in ("sticker", "animation"):
        return [segment("face")]
    return [segment("file")] if message.keys() & {"file", "media_type", "location_information"} else []


def _part(part: object) -> Fields:
    entity = part if isinstance(part, dict) else {"text": part}
    kind = keyword(entity, "type")
    if kind == "mention_name":
        return segment("at", qq=first_text(entity, "user_id"))
    return segment("text", text="\n" if kind == "blockquote" else first_text(entity, "text"))
