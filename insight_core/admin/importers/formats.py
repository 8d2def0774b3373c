"""Recognizing an export by its content, and handing it to its reader."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from typing import TextIO

from insight_core.admin.importers import chatlab, documents, onebot_log, qq_exporter, qq_text, table, telegram
from insight_core.admin.importers.documents import ChatOutline
from insight_core.admin.importers.items import Item, Unwanted, read_each
from insight_core.admin.importers.json_text import an_object, first_text, json_object, keyword
from insight_core.admin.importers.lines import MAX_LINE_LENGTH, numbered_lines
from insight_core.admin.importers.message_jsonl import COLUMNS, MessageJsonl, column_name
from insight_core.admin.importers.placing import Destination, Placement
from insight_core.admin.importers.table_layout import find_layout
from insight_core.admin.importers.text_files import DAMAGE, Reopen, TextFiles
from insight_core.base.errors import InputError
from insight_core.base.messages.event_fields import Fields, optional_object

MessageReader = Callable[[Destination, object], Iterator[Item]]

_FOREIGN = (
    "not a chat export in a known format (QQChatExporter, QQ .txt, Telegram, ChatLab, a OneBot log, "
    "Message JSONL or CSV)"
)
_ARRAY = re.compile(r"\s*\[\s*\{")
_HEAD_LINES = 1000
_HEAD_LENGTH = 4 * MAX_LINE_LENGTH


def read_export(path: Path, placement: Placement, files: TextFiles) -> Iterator[Item]:
    """A file that is refused raises InputError before any item. It may be opened several times."""
    if path.is_dir():
        path = _export_in(path)
    head = _head(path, files)
    if _ARRAY.match("".join(head[:2])):
        yield from _Document(path, placement, files).read_array()
    elif read_lines := _line_reader(head, placement, partial(files.open, path)):
        with files.open(path) as file:
            yield from read_lines(file)
    elif head[0].lstrip().startswith("{"):
        yield from _Document(path, placement, files).read()
    else:
        raise InputError(_FOREIGN)


def _export_in(folder: Path) -> Path:
    for name in ("manifest.json", "manifest.json.gz", "result.json", "result.json.gz"):
        if (folder / name).is_file():
            return folder / name
    raise InputError("a folder with no manifest.json or result.json")


def _head(path: Path, files: TextFiles) -> list[str]:
    """The first lines that are not blank."""
    lines: list[str] = []
    length = 0
    with files.open(path) as text:
        try:
            while (
                len(lines) < _HEAD_LINES
                and length < _HEAD_LENGTH
                and (line := text.readline(MAX_LINE_LENGTH))
            ):
                length += len(line)
                if (line := line.removeprefix("\ufeff")).strip():
                    lines.append(line)
        except DAMAGE as error:
            if not lines:  # otherwise the reader reports it, in its place
                raise InputError(f"it is cut off or damaged ({type(error).__name__})") from None
    return lines


def _line_reader(
    head: list[str], placement: Placement, reopen: Reopen
) -> Callable[[TextIO], Iterator[Item]] | None:
    if not head:
        placement.say("is empty")
        return MessageJsonl(placement.zone).read
    # Whichever comes first, a CSV's header or QQ's, makes the other mere chat.
    before_qq = takewhile(lambda line: not qq_text.is_telltale(line.strip()), head)
    if not head[0].lstrip().startswith("{") and (layout := find_layout(before_qq)):
        if "user_id" not in layout.places:
            placement.say("has no column of accounts, so members are told apart by the sender's column")
        rows = _rows(set(layout.places), placement)
        return partial(table.read_table, reopen=reopen, layout=layout, rows=rows)
    head = [line.strip() for line in head]
    if qq_text.is_qq_text(head):
        return partial(qq_text.read_text, reopen=reopen, placement=placement)
    records = list(_json_objects(head))
    keys = {column_name(key) for record in records for key in record}
    if any(keyword(record, "_type") == "header" and "chatlab" in record for record in records):
        return partial(chatlab.read_lines, placement=placement)
    if _are_events(keys):
        return partial(onebot_log.read_log, placement=placement)
    if _are_rows(keys):
        return _rows(keys, placement).read
    if len(records) > 1 and any(_json_objects(head[:1])):
        is_chunk = {"sender", "content", "timestamp"} <= keys and "_type" not in keys
        raise InputError("one chunk of an export; name its folder instead" if is_chunk else _FOREIGN)
    return None


def _are_events(keys: set[str]) -> bool:
    return "post_type" in keys and "plain_text" not in keys


def _are_rows(keys: set[str]) -> bool:
    return bool(keys & {"plain_text", "raw_message"}) or len(keys & COLUMNS) >= 3


def _json_objects(lines: list[str]) -> Iterator[Fields]:
    for line in lines:
        if line.startswith("{"):
            with suppress(InputError):  # the reader reports it
                yield json_object(line)


def _rows(columns: set[str], placement: Placement) -> MessageJsonl:
    """A default stands in only where the file names none: one row without its id is a bad row."""
    return MessageJsonl(
        placement.zone,
        placement.bot_id if "bot_id" in columns else placement.bot(),
        placement.group_id if "group_id" in columns else placement.group(),
    )


@dataclass
class _Document:
    path: Path
    placement: Placement
    files: TextFiles

    def read(self) -> Iterator[Item]:
        with self.files.open(self.path) as file:
            top, *listed = documents.outline(file)
        header, placement = top.header, self.placement
        is_qq = first_text(optional_object(header, "metadata"), "name").startswith("QQChatExporter")
        is_qq |= "type" in optional_object(header, "chatInfo")
        if is_qq and "chunked" in header:
            return self._chunks(header)
        if top.messages is None:
            if not any(telegram.is_chat(chat.header) for chat in listed):
                raise InputError(_FOREIGN)
            if placement.group_id and sum(telegram.is_group(chat.header) for chat in listed) > 1:
                raise InputError("it holds several groups, which --group would merge into one")
            chats = [(chat, telegram.destination(chat.header, placement)) for chat in listed]
            return self._messages(chats, telegram.read_message)
        if listed:
            raise InputError(_FOREIGN)
        if is_qq:
            return self._messages(
                [(top, qq_exporter.destination(header, placement))], qq_exporter.read_message
            )
        if "chatlab" in header:
            to = chatlab.destination(header, top.members, placement)
            return self._messages([(top, to)], chatlab.read_message)
        if telegram.is_chat(header):
            return self._messages([(top, telegram.destination(header, placement))], telegram.read_message)
        raise InputError(_FOREIGN)

    def read_array(self) -> Iterator[Item]:
        """Events or rows, as data tools write them when not told to put one on each line."""
        keys = set[str]()
        with self.files.open(self.path) as file:
            for number, record in documents.array_items(file):  # to its end, which validates it
                if number <= _HEAD_LINES and isinstance(record, dict):
                    keys.update(map(column_name, record))
        if not (_are_events(keys) or _are_rows(keys)):
            raise InputError(_FOREIGN)
        rows = None if _are_events(keys) else _rows(keys, self.placement)

        def read(record: object) -> Iterable[Item]:
            fields = an_object(record)
            return [rows.from_fields(fields)] if rows else onebot_log.read_event(self.placement, fields)

        with self.files.open(self.path) as file:
            yield from read_each(documents.array_items(file), read, "message")

    def _messages(
        self, chats: list[tuple[ChatOutline, Destination | Unwanted]], read: MessageReader
    ) -> Iterator[Item]:
        with self.files.open(self.path) as file:
            messages = documents.messages(file)
            for chat, to in chats:
                yield from read_each(
                    islice(messages, chat.messages or 0), partial(_send, read, to), "message"
                )

    def _chunks(self, manifest: Fields) -> Iterator[Item]:
        paths = qq_exporter.chunk_files(manifest, self.path.parent)
        for path in paths:  # one in doubt stops the import before anything is stored
            self.files.encoding_of(path)
        to = qq_exporter.destination(manifest, self.placement)

        def read_line(line: str) -> Iterator[Item]:
            return _send(qq_exporter.read_message, to, json_object(line))

        for path in paths:
            with self.files.open(path) as file:
                yield from read_each(numbered_lines(file), read_line, f"{path.name}, line")


def _send(read: MessageReader, to: Destination | Unwanted, message: object) -> Iterator[Item]:
    return iter([to]) if isinstance(to, Unwanted) else read(to, message)
