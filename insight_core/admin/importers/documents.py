"""Streaming an export that is one JSON document: an outline first, which validates it, then its messages."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TextIO

import ijson

from insight_core.admin.importers.json_text import repair_escapes
from insight_core.admin.importers.lines import check_decoded
from insight_core.admin.importers.text_files import DAMAGE
from insight_core.base.errors import InputError
from insight_core.base.messages.event_fields import Fields

MAX_DEPTH = 100
MAX_VALUE_LENGTH = 4_000_000
MAX_CHATS = 100_000

KeyPath = tuple[str | None, ...]  # None stands for any item of an array

_CHAT_PATHS: set[KeyPath] = {(), ("chats", "list", None), ("left_chats", "list", None)}
_HEADER_KEYS = {"metadata", "chatInfo", "chunked", "chatlab", "meta", "name", "type", "id"}
_MEMBERS_KEPT = 3  # enough to tell who is in a private chat
_OPENERS: dict[str, Any] = {"start_map": dict, "start_array": list}
_CLOSERS = {"end_map", "end_array"}
_LONGEST_ESCAPE = 6


@dataclass
class ChatOutline:
    header: Fields = field(default_factory=dict)
    members: list[Any] = field(default_factory=list)
    messages: int | None = None  # None if it has no such array


class _Part(NamedTuple):
    path: KeyPath
    value: Any  # an object or array that is walked through stands here empty


def outline(file: TextIO) -> list[ChatOutline]:
    """The document's top level, then each chat of a whole account."""
    chats = [ChatOutline()]
    seen = 0
    try:
        for path, value in _Walk(file).parts():
            if path and path in _CHAT_PATHS:
                chats.append(ChatOutline())
                if len(chats) > MAX_CHATS:
                    raise InputError(f"it holds more than {MAX_CHATS:,} chats")
            chat = chats[-1] if path[:3] in _CHAT_PATHS else chats[0]
            match _within_chat(path):
                case ("messages",) if isinstance(value, list):
                    if chat.messages is not None:
                        raise InputError("a chat has two arrays of messages")
                    chat.messages = 0
                case ("messages", None):
                    chat.messages = (chat.messages or 0) + 1
                    seen += 1
                case ("members", None) if len(chat.members) < _MEMBERS_KEPT:
                    chat.members.append(value)
                case (str(key),) if key in _HEADER_KEYS and (
                    chat is chats[0] or isinstance(value, str | int | float)
                ):
                    chat.header[key] = value
    except InputError as error:
        raise InputError(f"{error}, after {seen:,} messages") from None
    return chats


def messages(file: TextIO) -> Iterator[tuple[int, Any]]:
    """Every chat's messages in turn, numbered from 1."""
    found = (part.value for part in _Walk(file).parts() if _within_chat(part.path) == ("messages", None))
    return enumerate(found, 1)


def array_items(file: TextIO) -> Iterator[tuple[int, Any]]:
    """Of a document that is one array, numbered from 1."""
    return enumerate((part.value for part in _Walk(file).parts() if part.path == (None,)), 1)


def _within_chat(path: KeyPath) -> KeyPath:
    return path[3:] if path[:3] in _CHAT_PATHS else path


def _is_read_whole(path: KeyPath) -> bool:
    inner = _within_chat(path)
    return inner in (("messages", None), ("members", None)) or (
        len(path) == 1 and (path[0] is None or path[0] in _HEADER_KEYS)
    )


class _Walk:
    """Holds one message at a time. It is also the parser's input, so that it can cut off an endless value."""

    def __init__(self, file: TextIO) -> None:
        self._text = file
        self._unparsed = 0

    def parts(self) -> Iterator[_Part]:
        try:
            self._events = ijson.basic_parse(self, use_float=True)
            for event, value in self._events:
                yield from self._descend((), event, value)
        except ijson.JSONError as error:
            raise InputError(_cause(error)) from None
        except DAMAGE as error:
            raise InputError(f"it is cut off or damaged ({type(error).__name__})") from None
        finally:
            self._events = iter(())  # the parser holds this object, in a cycle that the collector cannot see

    def read(self, size: int) -> bytes:
        text = more = self._text.read(size)
        while "\\" in more[-_LONGEST_ESCAPE:] and len(text) <= MAX_VALUE_LENGTH:  # never split an escape
            more = self._text.read(100 * _LONGEST_ESCAPE + 1)
            text += more
        if self._unparsed > MAX_VALUE_LENGTH:
            raise InputError(f"one message or value is longer than {MAX_VALUE_LENGTH:,} characters")
        self._unparsed += len(text)
        return check_decoded(repair_escapes(text).removeprefix("\ufeff")).encode()

    def _descend(self, path: KeyPath, event: str, value: Any) -> Iterator[_Part]:
        self._unparsed = 0
        if event not in _OPENERS:
            yield _Part(path, value)
        elif _is_read_whole(path):
            yield _Part(path, self._build(event, len(path)))
        else:
            _check_depth(len(path))
            yield _Part(path, _OPENERS[event]())
            key = None
            for inner, value in self._events:
                if inner == "map_key":
                    key = value
                elif inner in _CLOSERS:
                    return
                else:
                    yield from self._descend((*path, key), inner, value)

    def _build(self, opener: str, depth: int) -> Any:
        _check_depth(depth)
        built, key = _OPENERS[opener](), None
        for event, value in self._events:
            if event == "map_key":
                key = value
                continue
            if event in _CLOSERS:
                break
            if event in _OPENERS:
                value = self._build(event, depth + 1)
            if key is None:
                built.append(value)
            else:
                built[key] = value
        return built


def _check_depth(depth: int) -> None:
    if depth >= MAX_DEPTH:
        raise InputError(f"it is nested more than {MAX_DEPTH} levels deep")


def _cause(error: Exception) -> str:
    """Only the first line: the parser goes on to quote the chat."""
    said = error.args[0]
    cause = (said.decode(errors="replace") if isinstance(said, bytes) else str(said)).partition("\n")[0]
    return "its JSON is cut off" if "premature EOF" in cause else f"its JSON is invalid ({cause.rstrip('.')})"
