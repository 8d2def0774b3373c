"""Reading the fields of an untrusted OneBot event into values that any database accepts.

Written by hand, not as models: this runs for every live message, and most fields are never read.
"""

from typing import Any
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter, ValidationError

from insight_core.base.errors import InputError
from insight_core.base.messages.ids import FOLDER_ID_RULE, FolderId, OpaqueId
from insight_core.base.messages.segments import Content, Segment, encodable, parse_cq, read_segments, tidy
from insight_core.base.messages.times import unix_seconds

MAX_TEXT_LENGTH = 20_000
MAX_SEGMENTS = 1_000
MAX_NAME_LENGTH = 128

Fields = dict[str, Any]

_INTEGER_LIMIT = 2**64
_FOLDER_ID: TypeAdapter[str] = TypeAdapter(FolderId)
_OPAQUE_ID: TypeAdapter[str] = TypeAdapter(OpaqueId)
_OPAQUE_ID_RULE = "an id of up to 128 printable characters"
_KEYS_READ = {"text": "text", "at": "qq", "reply": "id"}


def folder_id(fields: Fields, name: str) -> str:
    return _id(fields.get(name), name, _FOLDER_ID, FOLDER_ID_RULE)


def opaque_id(fields: Fields, name: str) -> str:
    return _id(fields.get(name), name, _OPAQUE_ID, _OPAQUE_ID_RULE)


def number(fields: Fields, name: str) -> float:
    value = fields.get(name)
    if isinstance(value, str) and value.removeprefix("-").isdecimal():
        value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < _INTEGER_LIMIT:
        return value
    raise _wrong(value, name, "a number of up to 64 bits")


def moment(fields: Fields, zone: ZoneInfo) -> int:
    try:
        return unix_seconds(number(fields, "time"), zone)
    except ValueError as error:
        raise InputError(str(error)) from None


def optional_object(fields: Fields, name: str) -> Fields:
    value = fields.get(name)
    return value if isinstance(value, dict) else {}


def display_name(sender: Fields) -> str:
    return name_in(sender.get("card") or sender.get("nickname"))


def name_in(value: object) -> str:
    return encodable(tidy(value[:MAX_NAME_LENGTH])) if isinstance(value, str) else ""


def content(fields: Fields) -> Content:
    message = fields.get("message")
    found = read_segments(_segments(fields.get("raw_message") if message is None else message))
    if len(found.text) > MAX_TEXT_LENGTH:
        raise InputError(f"message has more than {MAX_TEXT_LENGTH:,} characters")
    if len(found.mentions) > MAX_SEGMENTS:
        raise InputError(f"message has more than {MAX_SEGMENTS:,} mentions")
    for mention in found.mentions:
        _id(mention, "message: the qq of an at segment", _OPAQUE_ID, _OPAQUE_ID_RULE)
    if found.quote_id is not None:
        _id(found.quote_id, "message: the id of a reply segment", _OPAQUE_ID, _OPAQUE_ID_RULE)
    return found


def _segments(message: object) -> list[Segment]:
    if isinstance(message, dict):
        message = [message]
    if not isinstance(message, str | list):
        raise _wrong(message, "message", "a string or an array of segments")
    if (message.count("[CQ:") if isinstance(message, str) else len(message)) > MAX_SEGMENTS:
        raise InputError(f"message has more than {MAX_SEGMENTS:,} segments")
    if isinstance(message, str):
        return parse_cq(message)
    return [_segment(item, index) for index, item in enumerate(message)]


def _segment(item: object, index: int) -> Segment:
    if not isinstance(item, dict) or not isinstance(kind := item.get("type"), str):
        raise InputError(f"message.{index} must be an object with a type")
    data = item.get("data") or {}
    if not isinstance(data, dict):
        raise InputError(f"message.{index}.data must be an object")
    if key := _KEYS_READ.get(kind):
        value = data.get(key)
        if not (isinstance(value, str) or value is None or _is_integer(value)):
            raise InputError(f"message.{index}.data.{key} must be a string")
    return Segment(kind, data)


def _id(value: object, name: str, shape: TypeAdapter[str], rule: str) -> str:
    if _is_integer(value):
        return str(value)
    try:
        return shape.validate_python(value, strict=True)
    except ValidationError:
        raise _wrong(value, name, rule) from None


def _is_integer(value: object) -> bool:
    return type(value) is int and abs(value) < _INTEGER_LIMIT


def _wrong(value: object, name: str, rule: str) -> InputError:
    return InputError(f"{name} is missing" if value is None else f"{name} must be {rule}")
