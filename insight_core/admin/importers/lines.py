"""Streaming the lines of a text file, plain or gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import IO, Any

from insight_core.admin.importers.items import BadLine
from insight_core.base.errors import InputError
from insight_core.base.files import encoding_of

MAX_LINE_LENGTH = 1_000_000
DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error, UnicodeError)
NOT_TEXT = "not valid text in the file's encoding; save the file as UTF-8"

_GZIP_MAGIC = b"\x1f\x8b"
_SAMPLE_BYTES = 256 * 1024


def numbered_lines(file: IO[bytes], *, verbatim: bool = False) -> Iterator[tuple[int, str] | BadLine]:
    """Stripped, and none blank, unless `verbatim`. Bytes that do not decode stay as surrogates."""
    number = 0
    try:
        text = as_text(file)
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


def as_text(file: IO[bytes]) -> io.TextIOWrapper:
    """Reading it may raise any of `DAMAGE`."""
    buffered = _buffered(file)
    if buffered.peek().startswith(_GZIP_MAGIC):
        buffered = _buffered(_Gunzip(fileobj=buffered))
    return io.TextIOWrapper(buffered, encoding_of(buffered.peek()), "surrogateescape")


def _buffered(stream: Any) -> io.BufferedReader:
    return io.BufferedReader(stream, _SAMPLE_BYTES)


class _Gunzip(gzip.GzipFile):
    """Hands over what it has, so that the lines before a cut in the archive are not lost with it."""

    def readinto(self, buffer: bytearray) -> int:  # type: ignore[override]
        return self.readinto1(buffer)
