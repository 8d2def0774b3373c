"""CSV with the column names of Message JSONL, as programs and spreadsheets save it."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from insight_core.admin.importers.dates import spelled_time
from insight_core.admin.importers.items import BadLine, Item, read_each
from insight_core.admin.importers.lines import MAX_LINE_LENGTH, check_decoded, numbered_lines
from insight_core.admin.importers.message_jsonl import COLUMNS, MessageJsonl, column_name
from insight_core.admin.importers.placing import MadeUpIds
from insight_core.base.errors import InputError

_SEPARATORS = ",;\t|"
_LONGEST_HEADER = 10_000
_NUMERIC = ("bot_id", "group_id", "user_id", "message_id", "reply_to_message_id", "time")
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(-?\d+)""")
_WHOLE_NUMBER = re.compile(r"(-?\d+|-?\d{1,3}(?:[,'\s]\d{3})+|-?\d{1,3}(?:\.\d{3}){2,})(?:[.,]00?)?")
_SCIENTIFIC = re.compile(r"-?\d(?:[.,]\d+)?[eE]\+\d+|-?\d[.,]\d+[eE]\d+")
_LONG_NUMBER = re.compile(r"-?\d{15}(\d{3,})")  # spreadsheets keep 15 digits


@dataclass(frozen=True)
class Layout:
    separator: str
    columns: list[str]


def find_layout(lines: list[str]) -> Layout | None:
    """From the first line that is our header. Titles may stand above it."""
    for line in lines:
        for separator in _SEPARATORS:
            columns = _names(line, separator)
            known = [name for name in columns if name in COLUMNS]
            if len(set(known)) < 3:
                continue
            if len(set(known)) < len(known):
                raise InputError(f"the CSV has two columns named {max(known, key=known.count)}")
            for choices in (("user_id",), ("time",), ("plain_text", "raw_message")):
                if not set(choices) & set(known):
                    raise InputError(f"the CSV has no column {' or '.join(choices)}")
            return Layout(separator, columns)
    return None


def read_table(file: IO[bytes], layout: Layout, rows: MessageJsonl) -> Iterator[Item]:
    return read_each(_records(numbered_lines(file, verbatim=True), layout), _Cells(layout, rows).read)


def _names(line: str, separator: str) -> list[str]:
    cells = next(
        csv.reader([line.strip("\r\n")[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True)
    )
    return [column_name(cell) for cell in cells]


def _records(
    lines: Iterator[tuple[int, str] | BadLine], layout: Layout
) -> Iterator[tuple[int, list[str]] | BadLine]:
    """A quote that never closes costs its own line: those that it swallowed are read again."""
    waiting: deque[tuple[int, str] | BadLine] = deque()
    swallowed: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        length = 0
        while length < MAX_LINE_LENGTH and (entry := waiting.popleft() if waiting else next(lines, None)):
            if isinstance(entry, BadLine):
                waiting.appendleft(entry)
                return
            _, line = entry
            swallowed.append(entry)
            length += len(line)
            yield line

    below_header = False
    while entry := waiting.popleft() if waiting else next(lines, None):
        if isinstance(entry, BadLine):
            yield entry
            continue
        number, line = entry
        if "user" in line.lower() and {*_names(line, layout.separator), ""} == {*layout.columns, ""}:
            below_header = True
        elif below_header:
            waiting.appendleft(entry)
            swallowed.clear()
            try:
                cells = next(
                    csv.reader(feed(), delimiter=layout.separator, skipinitialspace=True, strict=True)
                )
            except csv.Error as error:
                waiting.extendleft(reversed(swallowed[1:]))
                yield BadLine(
                    number, f"a quoted cell is not closed properly, or a cell is too long ({error})"
                )
                continue
            if any(cell.strip() for cell in cells):
                yield number, cells


@dataclass
class _Cells:
    layout: Layout
    rows: MessageJsonl
    ids: MadeUpIds = field(default_factory=MadeUpIds)
    has_exact_ids: bool = False

    def read(self, cells: list[str]) -> Iterator[Item]:
        columns = self.layout.columns
        if any(cell.strip() for cell in cells[len(columns) :]):
            raise InputError("more cells than columns; put quotes around text that holds the separator")
        check_decoded("".join(cells))
        row = {name: cell for name, cell in zip(columns, cells, strict=False) if name in COLUMNS}
        plain = {name: self._plain(name, row.pop(name, "").strip()) for name in _NUMERIC}
        numbers = {name: value for name, value in plain.items() if value}
        time = spelled_time(plain["time"], self.rows.zone)
        message = self.rows.from_fields({"message_id": "none"} | row | numbers | {"time": time})
        if "message_id" not in numbers:
            message.message_id = self.ids.next(message.group_id, message.user_id, time, message.text)
        yield message

    def _plain(self, name: str, cell: str) -> str:
        """Undo what a spreadsheet does to a number, unless digits were lost."""
        if wrapped := _KEPT_AS_TEXT.fullmatch(cell):
            return wrapped[1] or wrapped[2] or ""
        if whole := _WHOLE_NUMBER.fullmatch(cell):
            cell = re.sub(r"[^\d-]", "", whole[1])
        # A real id can end in zeros too, but then its neighbours do not.
        long = _LONG_NUMBER.fullmatch(cell)
        self.has_exact_ids |= bool(long and long[1].strip("0"))
        if _SCIENTIFIC.fullmatch(cell) or (long and not self.has_exact_ids):
            raise InputError(f"{name} was rounded by a spreadsheet; export it again with the column as text")
        return "" if cell in ("NULL", "null", r"\N", "NaN", "nan", "None") else cell
