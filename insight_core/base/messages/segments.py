"""OneBot segments, as an array or a CQ string: to and from message parts, and to the text that is stored."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from insight_core.base.messages.parts import Attachment, Face, Image, Mention, Part, Quote, Sendable, Text
from insight_core.base.text import FACE, IMAGE, MEDIA

_CODE = re.compile(r"\[CQ:([\w.-]+)((?:,[^\[\]]*)?)\]")
_ENTITY = re.compile("&(?:amp|#91|#93|#44);")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CHARACTERS = {"&amp;": "&", "&#91;": "[", "&#93;": "]", "&#44;": ","}
_NOT_SPEECH = frozenset({"forward", "node", "json", "xml", "markdown", "keyboard", "share", "contact"})


@dataclass(slots=True)
class Segment:
    type: str
    data: Mapping[str, object]

    def value(self, key: str) -> str:
        found = self.data.get(key)
        return str(found) if isinstance(found, (str, int)) else ""


@dataclass(slots=True)
class Content:
    text: str
    mentions: tuple[str, ...] = ()
    quote_id: str | None = None
    is_speech: bool = True
    parts: Sequence[Part] = field(default=(), compare=False)  # what the rest was read from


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


def to_part(segment: Segment) -> Part:
    match segment.type:
        case "text":
            return Text(encodable(segment.value("text")))
        case "at":
            return Mention(segment.value("qq").replace("\0", ""), segment.value("name").removeprefix("@"))
        case "reply":
            return Quote(segment.value("id").replace("\0", ""))
        case "face":
            return Face(encodable(segment.value("id")))
        case "image" | "mface":  # NapCat sends a shop sticker as an image with an emoji_id
            is_sticker = segment.type == "mface" or "emoji_id" in segment.data
            return Image(encodable(segment.value("url")), is_sticker)
        case kind:
            return Attachment(encodable(kind), is_speech=kind not in _NOT_SPEECH)


def to_segment(part: Sendable) -> Segment:
    match part:
        case Text(text):  # in a text segment, a CQ code is only text
            return Segment("text", {"text": text})
        case Mention(user_id):
            return Segment("at", {"qq": user_id})
        case Quote(message_id):
            return Segment("reply", {"id": message_id})
        case Face(face_id):
            return Segment("face", {"id": face_id})
        case Image(url):
            return Segment("image", {"file": url})


def read_segments(segments: Iterable[Segment]) -> Content:
    return flatten([to_part(segment) for segment in segments])


def flatten(parts: Sequence[Part]) -> Content:
    pieces, mentions, quote_id, is_speech = [], [], None, True
    for part in parts:
        match part:
            case Text():
                pieces.append(part.text)
            case Mention():
                mentions.extend(tidy(part.user_id).split())
            case Quote():
                quote_id = tidy(part.message_id) or None
            case Face() | Image(is_sticker=True):
                pieces.append(FACE)
            case Image():
                pieces.append(IMAGE)
            case Attachment():
                pieces.append(MEDIA)
                is_speech = is_speech and part.is_speech
    return Content(tidy("".join(pieces)), tuple(mentions), quote_id, is_speech, parts)


def encodable(text: str) -> str:
    """A client that cuts text in the middle of an emoji leaves half of it, which UTF-8 cannot hold."""
    return text if text.isprintable() else _SURROGATE.sub("\ufffd", text.replace("\0", ""))


def tidy(text: str) -> str:
    """Fold whitespace within lines, and drop empty lines and NUL, which PostgreSQL cannot store."""
    if text.isprintable():
        return " ".join(text.split())
    lines = (" ".join(line.split()) for line in text.replace("\0", "").splitlines())
    return "\n".join(filter(None, lines))


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: _CHARACTERS[entity[0]], text)
