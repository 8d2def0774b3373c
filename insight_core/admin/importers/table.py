"""CSV, as programs, spreadsheets and people save it."""

import csv
import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TextIO

from insight_core.admin.importers.dates import FileDates, lacks_seconds
from insight_core.admin.importers.items import BadLine, Item, read_each
from insight_core.admin.importers.lines import MAX_LINE_LENGTH, check_decoded, numbered_lines
from insight_core.admin.importers.message_jsonl import MessageJsonl
from insight_core.admin.importers.placing import MadeUpIds
from insight_core.admin.importers.rendered import name_and_account
from insight_core.admin.importers.table_layout import Layout
from insight_core.admin.importers.text_files import Reopen
from insight_core.base.errors import InputError
from insight_core.base.messages.segments import tidy

_NUMERIC = ("bot_id", "group_id", "user_id", "message_id", "reply_to_message_id", "date", "time")
_CLOCK_ALONE = re.compile(r"\D{0,12}\d\d?[:：时時点點]")
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(-?\d+)""")
_WHOLE_NUMBER = re.compile(r"(-?\d+|-?\d{1,3}(?:[,'\s]\d{3})+|-?\d{1,3}(?:\.\d{3}){2,})(?:[.,]00?)?")
_SCIENTIFIC = re.compile(r"-?\d(?:[.,]\d+)?[eE]\+\d+|-?\d[.,]\d+[eE]\d+")
_DIGITS_KEPT = 15  # by spreadsheets
_LONG_NUMBER = re.compile(rf"-?\d{{{_DIGITS_KEPT}}}(\d{{3,}})")


def read_table(file: TextIO, reopen: Reopen, layout: Layout, rows: MessageJsonl) -> Iterator[Item]:
    dates = FileDates(rows.zone, partial(_all_times, reopen, layout))
    return read_each(_records(file, layout), _Cells(layout, rows, dates).read)


def _all_times(reopen: Reopen, layout: Layout) -> Iterator[str]:
    places = [layout.places[name] for name in ("date", "time") if name in layout.places]
    with reopen() as file:
        for record in _records(file, layout):
            if not isinstance(record, BadLine):
                _, cells = record
                yield from (cells[place].strip() for place in places if place < len(cells))


def _records(file: TextIO, layout: Layout) -> Iterator[tuple[int, list[str]] | BadLine]:
    """A quote that never closes costs its own line: those that it swallowed are read again.

    Each but the last must then be a whole row. One that left a quote open would only run into the same
    fault again, and a file of such lines would take quadratic time.
    """
    lines = numbered_lines(file, verbatim=True)
    waiting: deque[tuple[int, str] | BadLine] = deque()
    swallowed: list[tuple[int, str]] = []
    last_swallowed = 0

    def feed() -> Iterator[str]:
        length = 0
        while length < MAX_LINE_LENGTH and (entry := waiting.popleft() if waiting else next(lines, None)):
            if isinstance(entry, BadLine):
                waiting.appendleft(entry)
                return
            number, line = entry
            swallowed.append(entry)
            length += len(line)
            yield line
            if number < last_swallowed:
                return

    below_header = False
    while entry := waiting.popleft() if waiting else next(lines, None):
        if isinstance(entry, BadLine):
            yield entry
            continue
        number, line = entry
        if layout.is_header(line):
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
                last_swallowed = max(last_swallowed, swallowed[-1][0])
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
    dates: FileDates
    ids: MadeUpIds = field(default_factory=MadeUpIds)
    has_exact_ids: bool = False

    def read(self, cells: list[str]) -> Iterator[Item]:
        if any(cell.strip() for cell in cells[len(self.layout.titles) :]):
            raise InputError("more cells than columns; put quotes around text that holds the separator")
        check_decoded("".join(cells))
        row = {name: cells[place] for name, place in self.layout.places.items() if place < len(cells)}
        numbers = {
            name: value
            for name in _NUMERIC
            if name in row and (value := self._plain(name, row.pop(name).strip()))
        }
        if "user_id" not in self.layout.places:
            name, account = name_and_account(tidy(row.get("sender_name", "")))
            if not (account or name):
                raise InputError("the sender is missing")
            row |= {"sender_name": name, "user_id": account or unicodedata.normalize("NFC", name)}
        spelled, date = numbers.get("time", ""), numbers.pop("date", "")
        if date and _CLOCK_ALONE.match(spelled):
            spelled = f"{date} {spelled}"
        time = self.dates.read(spelled)
        message = self.rows.from_fields({"message_id": "none"} | row | numbers | {"time": time})
        message.lacks_seconds = time % 60 == 0 and lacks_seconds(spelled)
        if "message_id" not in numbers:
            message.message_id = self.ids.next(message.group_id, message.user_id, time, message.text)
        yield message

    def _plain(self, name: str, cell: str) -> str:
        """Undo what a spreadsheet does to a number, unless digits were lost."""
        if cell.isdecimal() and len(cell) <= _DIGITS_KEPT:
            return cell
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
