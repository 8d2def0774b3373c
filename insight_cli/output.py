"""Printing. Results go to standard output; progress and problems go to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

# Markup is off everywhere: chat text is full of square brackets.
out = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def printable(value: object) -> str:
    """Chat text must not drive the operator's terminal."""
    return _CONTROL.sub("\ufffd", str(value))


def say(text: str = "", style: str | None = None) -> None:
    out.print(printable(text), style=style, soft_wrap=True)


def complain(text: str) -> None:
    err.print(printable(text), style="red", soft_wrap=True)


def print_json(rows: Iterable[Mapping[str, object]]) -> None:
    for row in rows:
        print(
            json.dumps(row, ensure_ascii=False).translate(
                {0x85: r"\u0085", 0x2028: r"\u2028", 0x2029: r"\u2029"}
            )
        )
    sys.stdout.flush()  # now, while Typer still handles a closed pipe, and not at exit


def print_table(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in columns:
        table.add_column(name.replace("_", " "), overflow="fold")
    for row in rows:
        table.add_row(*(printable(row[name]) for name in columns))
    out.print(table)


def print_rows(columns: Sequence[str], rows: Iterable[Mapping[str, object]], as_json: bool) -> None:
    """JSON holds every field of a row; the table only `columns`."""
    if as_json:
        print_json(rows)
    else:
        print_table(columns, rows)
