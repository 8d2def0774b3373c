"""Message JSONL, the native import format."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, TextIO
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from insight_core.admin.importers.items import BadLine, read_each
from insight_core.admin.importers.json_text import json_object
from insight_core.admin.importers.lines import numbered_lines
from insight_core.base.errors import InputError
from insight_core.base.messages.event_fields import Fields
from insight_core.base.messages.ids import FOLDER_ID_RULE, FolderId, OpaqueId
from insight_core.base.messages.model import RawMessage
from insight_core.base.messages.segments import Content, parse_cq, read_segments, tidy
from insight_core.base.messages.times import unix_seconds

_ID = "an id of up to 128 characters"
# Only codes that open with a known type: text that merely talks about "[CQ:" stays text.
_MEDIA_CODE = re.compile(r"\[CQ:(?:image|face|mface|record|video|file|at|reply|json|xml|forward),")
# Tables write 12 as 12.0, but a larger float has lost its last digits. `true` is not the id 1.
_Number = (
    Annotated[int, Field(strict=True, gt=-(10**38), lt=10**38)]
    | Annotated[float, Field(strict=True, gt=-(2**53), lt=2**53, multiple_of=1), AfterValidator(int)]
)


class _Row(BaseModel):
    model_config = ConfigDict(extra="allow", hide_input_in_errors=True, str_strip_whitespace=True)

    bot_id: FolderId | _Number | None = Field(None, description=FOLDER_ID_RULE)
    group_id: FolderId | _Number | None = Field(None, description=FOLDER_ID_RULE)
    user_id: OpaqueId | _Number = Field(description=_ID)
    message_id: OpaqueId | _Number = Field(description=_ID)
    reply_to_message_id: Annotated[str, Field(max_length=128)] | _Number | None = Field(None, description=_ID)
    sender_name: str | int | None = Field(None, description="text")
    time: float | datetime = Field(union_mode="left_to_right", description="Unix seconds or an ISO 8601 date")
    plain_text: str | int | None = Field(None, description="text")
    raw_message: str | None = Field(None, description="text")


COLUMNS = frozenset(_Row.model_fields)


def column_name(spelling: str) -> str:
    return "_".join(spelling.lower().replace("-", " ").split())


@dataclass(frozen=True)
class MessageJsonl:
    """`bot_id` and `group_id`, where given, replace those in the file."""

    zone: ZoneInfo
    bot_id: str | None = None
    group_id: str | None = None

    def read(self, file: TextIO) -> Iterator[RawMessage | BadLine]:
        return read_each(numbered_lines(file), lambda line: [self._read_line(line)])

    def from_fields(self, fields: Fields) -> RawMessage:
        try:
            return self._from_row(_Row.model_validate({column_name(key): fields[key] for key in fields}))
        except ValidationError as error:
            raise InputError(_cause(error)) from None
        except ValueError as error:
            raise InputError(str(error)) from None

    def _read_line(self, line: str) -> RawMessage:
        with suppress(ValueError):  # the slower way below mends the line, or says what is wrong with it
            row = _Row.model_validate_json(line)
            if not any(column_name(extra) in COLUMNS for extra in row.model_extra or ()):
                return self._from_row(row)
        return self.from_fields(json_object(line))

    def _from_row(self, row: _Row) -> RawMessage:
        bot_id, group_id = self.bot_id or row.bot_id, self.group_id or row.group_id
        if bot_id is None:
            raise ValueError("bot_id is missing; add it or pass --bot")
        if group_id is None:
            raise ValueError("group_id is missing; add it or pass --group")
        content = _content(row)
        quote_id = "" if row.reply_to_message_id is None else tidy(str(row.reply_to_message_id))
        return RawMessage(
            str(bot_id),
            str(group_id),
            str(row.message_id),
            unix_seconds(row.time, self.zone),
            str(row.user_id),
            tidy(str(row.sender_name or "")),
            content.text,
            content.mentions,
            quote_id or content.quote_id,
            content.is_speech,
        )


def _content(row: _Row) -> Content:
    plain = "" if row.plain_text is None else str(row.plain_text)
    if row.raw_message and (not plain or "[CQ:" in row.raw_message):
        return read_segments(parse_cq(row.raw_message))
    if not row.model_fields_set & {"plain_text", "raw_message"}:
        raise ValueError("plain_text is missing")
    if not row.raw_message and _MEDIA_CODE.search(plain):
        return read_segments(parse_cq(plain))
    return Content(tidy(plain))


def _cause(error: ValidationError) -> str:
    problem = error.errors(include_input=False)[0]
    name = str(problem["loc"][0])
    if problem["type"] == "missing":
        return f"{name} is missing"
    return f"{name} must be {_Row.model_fields[name].description}"
