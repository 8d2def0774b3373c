"""Opening an export's files as text, plain or gzipped."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TextIO

from insight_core.base.encodings import encoding_of
from insight_core.base.errors import InputError

DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error, UnicodeError)

Reopen = Callable[[], AbstractContextManager[TextIO]]

_GZIP_MAGIC = b"\x1f\x8b"
_SAMPLE_BYTES = 256 * 1024
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_COMMON_GBK = re.compile(rb"[\xb0-\xf7][\xa1-\xfe]")
_FEW_LETTERS = 8


def _open_bytes(path: Path) -> IO[bytes]:
    return path.open("rb")


@dataclass
class TextFiles:
    """Each file's encoding is detected once, unless `encoding` is given. `used` holds the result."""

    encoding: str | None = None
    open_bytes: Callable[[Path], AbstractContextManager[IO[bytes]]] = _open_bytes
    used: dict[Path, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError, ValueError:
            raise InputError(f"--encoding {self.encoding} is not known; try utf-8, gbk or big5") from None

    @contextmanager
    def open(self, path: Path) -> Iterator[TextIO]:
        """Bytes that do not decode stay as surrogates. Reading may raise any of `DAMAGE`."""
        encoding = self.encoding_of(path)
        with self.open_bytes(path) as file:
            yield io.TextIOWrapper(_unpacked(file), encoding, "surrogateescape")

    def encoding_of(self, path: Path) -> str:
        if path not in self.used:
            self.used[path] = self.encoding or _detect(path)
        return self.used[path]


def _detect(path: Path) -> str:
    with path.open("rb") as file:
        try:
            sample = _unpacked(file).peek()
        except DAMAGE as error:
            raise InputError(f"it is cut off or damaged ({type(error).__name__})") from None
    encoding = encoding_of(sample)
    if encoding is None or _may_be_gbk(sample, encoding) or _is_mostly_unreadable(sample, encoding):
        raise InputError("its encoding cannot be told; name it with --encoding, such as utf-8, gbk or big5")
    return encoding


def _may_be_gbk(sample: bytes, encoding: str) -> bool:
    """A word such as 谢谢 or 为什么 is also sound UTF-8, for a few letters that are not Western Europe's."""
    letters = _NOT_ASCII.findall(sample.decode(encoding, "replace")) if encoding == "utf-8" else []
    return (
        0 < len(letters) <= _FEW_LETTERS
        and max(letters) > "\u017f"
        and all(_COMMON_GBK.fullmatch(letter.encode()) for letter in letters)
    )


def _is_mostly_unreadable(sample: bytes, encoding: str) -> bool:
    """Then the encoding is wrong, and the lines that do decode would be garbage."""
    whole_lines = sample.decode(encoding, "replace").split("\n")[:-1]
    telling = [line for line in whole_lines if not line.isascii()]
    readable = set(sample.decode(encoding, "ignore").split("\n"))  # a U+FFFD of the file's own is no damage
    return sum(line not in readable for line in telling) > max(1, len(telling) / 2)


def _unpacked(file: IO[bytes]) -> io.BufferedReader:
    buffered = _buffered(file)
    return _buffered(_Gunzip(fileobj=buffered)) if buffered.peek().startswith(_GZIP_MAGIC) else buffered


def _buffered(stream: Any) -> io.BufferedReader:
    return io.BufferedReader(stream, _SAMPLE_BYTES)


class _Gunzip(gzip.GzipFile):
    """Hands over what it has, so that the lines before a cut in the archive are not lost with it."""

    def readinto(self, buffer: bytearray) -> int:  # type: ignore[override]
        return self.readinto1(buffer)
