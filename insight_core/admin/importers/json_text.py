"""JSON as chat tools write it."""

import re
import unicodedata

from pydantic import TypeAdapter, ValidationError

from insight_core.admin.importers.lines import NOT_TEXT
from insight_core.base.errors import InputError
from insight_core.base.messages.event_fields import Fields

_ONE_A_LINE = "each line must hold one message"
_OBJECT = TypeAdapter(Fields)
_SUSPECT = re.compile(r"\\(?:x|u[dD])")
_ESCAPE = re.compile(
    r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|x(?P<byte>[0-9a-f]{2})|(?P<half>ud[89a-f][0-9a-f]{2}))", re.IGNORECASE
)


def repair_escapes(text: str) -> str:
    r"""Telegram writes control characters as `\xNN`, and clients cut text in the middle of an emoji."""
    return _ESCAPE.sub(_repaired, text) if _SUSPECT.search(text) else text


def json_object(line: str) -> Fields:
    try:
        return _OBJECT.validate_json(repair_escapes(line))
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
    if problem["type"] == "string_unicode":
        raise InputError(NOT_TEXT)
    cause = (
        problem["msg"].replace("line 1 ", "") if problem["type"] == "json_invalid" else "not a JSON object"
    )
    raise InputError(f"{cause}; {_ONE_A_LINE}")


def an_object(value: object) -> Fields:
    if not isinstance(value, dict):
        raise InputError("not a JSON object")
    return value


def objects(fields: Fields, name: str) -> list[Fields]:
    value = fields.get(name)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def first_text(fields: Fields, *names: str) -> str:
    """The first of these fields that holds text or a whole number. Versions name one field differently."""
    for name in names:
        value = fields.get(name)
        if isinstance(value, float) and value.is_integer():  # data tools write 12 as 12.0
            if abs(value) >= 2**53:
                raise InputError(f"{name} was rounded; export it again as text")
            value = int(value)
        if type(value) in (str, int) and value != "":
            return str(value)
    return ""


def keyword(fields: Fields, name: str) -> str:
    """A value from a fixed list, such as a type. Its case, width and padding do not matter."""
    value = fields.get(name)
    if isinstance(value, str) and value.isascii() and value.isidentifier() and value.islower():
        return value
    return unicodedata.normalize("NFKC", first_text(fields, name)).strip(" .").lower()


def _repaired(escape: re.Match[str]) -> str:
    if escape["byte"]:
        return rf"\u00{escape['byte']}"
    return r"\ufffd" if escape["half"] else escape[0]
