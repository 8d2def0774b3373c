"""Streaming the lines of a text file."""

from collections.abc import Iterator
from typing import TextIO

from insight_core.admin.importers.items import BadLine
from insight_core.admin.importers.text_files import DAMAGE
from insight_core.base.errors import InputError

MAX_LINE_LENGTH = 1_000_000
NOT_TEXT = "not valid text in the file's encoding; save the file as UTF-8, or import it with --encoding"


def numbered_lines(text: TextIO, *, verbatim: bool = False) -> Iterator[tuple[int, str] | BadLine]:
    """Stripped, and none blank, unless `verbatim`. Bytes that do not decode stay as surrogates."""
    number = 0
    try:
        while line := text.readline(MAX_LINE_LENGTH):
            number += 1
            if len(line) == MAX_LINE_LENGTH and not line.endswith("\n"):
                while line and not line.endswith("\n"):
                    line = text.readline(MAX_LINE_LENGTH)
                yield BadLine(number, f"longer than {MAX_LINE_LENGTH:,} characters")
            elif line := (line if verbatim else line.strip()).removeprefix("\ufeff"):
                yield number, line
    except DAMAGE as error:
        yield BadLine(number + 1, f"the file is cut off or damaged from here on ({type(error).__name__})")


def check_decoded(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(NOT_TEXT) from None
    return text
