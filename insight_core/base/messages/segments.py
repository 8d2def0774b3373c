"""OneBot message segments, from their array or CQ-string form to what learning needs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from insight_core.base.text import FACE, IMAGE, MEDIA

_CODE = re.compile(r"\[CQ:([\w.-]+)((?:,[^\[\]]*)?)\]")
_ENTITY = re.compile("&(?:amp|#91|#93|#44);")
_CHARACTERS = {"&amp;": "&", "&#91;": "[", "&#93;": "]", "&#44;": ","}
_PLACEHOLDERS = {"image": IMAGE, "face": FACE, "mface": FACE}
_NOT_SPEECH = frozenset({"forward", "node", "json", "xml", "markdown", "keyboard", "share", "contact"})


@dataclass(frozen=True, slots=True)
class Segment:
    type: str
    data: Mapping[str, object]

    def value(self, key: str) -> str:
        found = self.data.get(key)
        return "" if found is None else str(found)


@dataclass(frozen=True, slots=True)
class Content:
    text: str
    mentions: tuple[str, ...] = ()
    quote_id: str | None = None
    is_speech: bool = True


def parse_cq(message: str) -> list[Segment]:
    segments = []
    position = 0
    for code in _CODE.finditer(message):
        segments.append(Segment("text", {"text": _unescape(message[position : code.start()])}))
        parameters = (parameter.partition("=") for parameter in code[2].split(",")[1:])
        segments.append(Segment(code[1], {key: _unescape(value) for key, _, value in parameters}))
        position = code.end()
    segments.append(Segment("text", {"text": _unescape(message[position:])}))
    return [segment for segment in segments if segment.type != "text" or segment.value("text")]


def read_segments(segments: Iterable[Segment]) -> Content:
    parts, mentions, quote_id, is_speech = [], [], None, True
    for segment in segments:
        if segment.type == "text":
            parts.append(segment.value("text"))
        elif segment.type == "at":
            mentions.extend(tidy(segment.value("qq")).split())
        elif segment.type == "reply":
            quote_id = tidy(segment.value("id")) or None
        elif segment.type == "image" and "emoji_id" in segment.data:  # NapCat's shop stickers
            parts.append(FACE)
        else:
            parts.append(_PLACEHOLDERS.get(segment.type, MEDIA))
            is_speech = is_speech and segment.type not in _NOT_SPEECH
    return Content(tidy("".join(parts)), tuple(mentions), quote_id, is_speech)


def tidy(text: str) -> str:
    """Fold whitespace within lines, and drop empty lines and NUL, which PostgreSQL cannot store."""
    if text.isprintable():
        return " ".join(text.split())
    lines = (" ".join(line.split()) for line in text.replace("\0", "").splitlines())
    return "\n".join(filter(None, lines))


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: _CHARACTERS[entity[0]], text)
