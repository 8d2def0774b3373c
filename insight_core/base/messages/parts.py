"""A message as a list of typed parts, on any platform."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Text:
    text: str


@dataclass(slots=True)
class Mention:
    user_id: str
    name: str = field(default="", compare=False)  # not every platform gives it


@dataclass(slots=True)
class Quote:
    message_id: str


@dataclass(slots=True)
class Face:
    id: str


@dataclass(slots=True)
class Image:
    url: str
    is_sticker: bool = False  # from the platform's shop


@dataclass(slots=True)
class Attachment:
    """Anything else: voice, a file, a forward, a card."""

    kind: str
    is_speech: bool = True  # False if it is not the sender's own words


type Sendable = Text | Mention | Quote | Face | Image
type Part = Sendable | Attachment
