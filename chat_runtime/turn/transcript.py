"""Messages as chat turns. Names and texts are JSON strings, so neither can pass for anything else."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from chat_runtime.turn.scene import Scene
from insight_core.base.messages.model import Message
from insight_core.base.templates import quoted
from insight_core.base.text import fold
from insight_core.llm.client import RoleMessage

_LINE_LENGTH = 200
_CALL_LENGTH = 600
_QUOTE_LENGTH = 30
_PAUSE_SECONDS = 600


class Label(NamedTuple):
    """What a prompt calls a member. The number stands outside the quotes, where no nickname can put it."""

    name: str
    number: int | None = None

    @property
    def as_speaker(self) -> str:
        return self._numbered(self.name and quoted(self.name))

    @property
    def in_text(self) -> str:
        return self._numbered(self.name)

    def _numbered(self, name: str) -> str:
        return f"{name or '群友'}#{self.number}" if self.number else name or "对方"


class Transcript:
    def __init__(self, scene: Scene, messages: Sequence[Message], bot_names: Sequence[str]) -> None:
        self._scene = scene
        self._by_seq: Mapping[int | None, Message] = {message.seq: message for message in messages}
        alone = scene.is_private and len(scene.names) == 1
        self._labels = _labels(scene.names, taken=("你", *bot_names, *([] if alone else [""])))
        self._labels |= {scene.bot_id: Label("你"), "all": Label("全体成员")}

    def speaker(self, user_id: str) -> str:
        return "你" if user_id == self._scene.bot_id else self._labels[user_id].as_speaker

    def turns(self, messages: Sequence[Message], own: Callable[[str], str] = str) -> Iterator[RoleMessage]:
        """One for each line. `own` writes the bot's words in the form that its answer should have."""
        now, stamped = self._scene.now, None
        for message in messages:
            if abs(message.time - (stamped or now.timestamp())) >= _PAUSE_SECONDS:
                stamped = message.time
                yield RoleMessage("user", f"（{said_when(message.time, now)}）")
            if message.user_id == self._scene.bot_id:
                yield RoleMessage("assistant", own(_clipped(message.text, _LINE_LENGTH)))
            else:
                yield RoleMessage("user", self.line(message))

    def line(self, message: Message) -> str:
        parent = self._by_seq.get(message.quoted_seq)
        note = f"回{self.speaker(parent.user_id)}的{self._words(parent, _QUOTE_LENGTH)}，" if parent else ""
        return f"{self.speaker(message.user_id)}{note}说{self._words(message, _LINE_LENGTH)}"

    def call(self, message: Message) -> str:
        """With the whole of what it quotes, since that may be the question."""
        words = self._words(message, _CALL_LENGTH, is_call=True)
        said = "" if words == '""' else f"对你说{words}"
        if parent := self._by_seq.get(message.quoted_seq):
            is_old = self._scene.now.timestamp() - parent.time >= _PAUSE_SECONDS
            when = said_when(parent.time, self._scene.now) if is_old else ""
            quote = f"引用{self.speaker(parent.user_id)}{when}的话{self._words(parent, _CALL_LENGTH)}，"
            return f"{self.speaker(message.user_id)}{quote}{said or '要你回应这段话'}"
        return f"{self.speaker(message.user_id)}{said or '叫了你一声'}"

    def _words(self, message: Message, length: int, *, is_call: bool = False) -> str:
        """The text, with each @ back in its place."""
        text = message.text
        ends = [0, *(index + 1 for index, character in enumerate(text) if not character.isspace())]
        for user_id, after, _ in reversed(self._scene.mentions.get(message.seq, ())):
            only_calls = is_call and user_id == self._scene.bot_id and after in (0, len(ends) - 1)
            if not only_calls:
                place = ends[min(after, len(ends) - 1)]
                text = f"{text[:place]}@{self._labels[user_id].in_text}{'' if place else ' '}{text[place:]}"
        return quoted(_clipped(text.strip(), length))


def said_when(time: float, now: datetime) -> str:
    then = datetime.fromtimestamp(time, now.tzinfo)
    day = {0: "今天", 1: "昨天"}.get((now.date() - then.date()).days) or date_with_weekday(then)
    return f"{day} {then:%H:%M}"


def date_with_weekday(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d} 星期{'一二三四五六日'[moment.weekday()]}"


def _labels(names: Mapping[str, str], taken: Sequence[str]) -> dict[str, Label]:
    """Those who look alike are numbered by account, so that their order of speaking does not matter."""
    looks = {user: "".join(fold(name).split()) for user, name in sorted(names.items())}
    bearers, numbered = Counter([*looks.values(), *map(fold, taken)]), Counter[str]()
    labels = {}
    for user, look in looks.items():
        numbered[look] += 1
        labels[user] = Label(names[user], numbered[look] if bearers[look] > 1 else None)
    return labels


def _clipped(text: str, length: int) -> str:
    """The middle goes, since a long post tends to end in its point."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-(length // 2) :]}"
