"""Lines in a transcript's form: a speaker's label, and the chat that a model goes on to invent."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from insight_core.base.text import fold, squeeze

_SELF = ("你", "我", "助手", "回复", "回答", "assistant", "bot", "ai", "reply")
_ANYONE = r"(?:群友|对方|有人|用户|user|human|system|member)\d*"
_QUOTED = r"""(?:"(?:[^"\\\n]|\\.){0,700}"|“[^”\n]{0,700}”|「[^」\n]{0,700}」)"""
_NOTE = r"[（(](?:@|回复|引用)(?:" + _QUOTED + r"|[^）)\n]){1,120}+[）)]"
_ANSWERING = rf"(?:回复?|引用)(?:{_QUOTED}|[^\s\"“]){{1,40}}?的话?{_QUOTED}[，,]\s*"
_STAMP = r"(?:[\[（(][^\]）)\n]{0,20}\d:\d\d(?::\d\d)?[\]）)]\s*)"
_COLON = r"\s*(?:：|:(?!//|(?<=\d:)\d))"
_LABEL = (
    rf"{_STAMP}?(?:(?P<quoted>{_QUOTED})|[@\[【<]?(?P<known>NAMES)[\]】>]?|(?P<noted>[^\s（(]{{1,24}})(?={_NOTE}))"
    rf"(?:#\d+)?\s*(?:{_NOTE}|[（(][^）)\n]{{1,12}}[）)])?"
    # A bare name before 说 may be telling what someone said, unless the rest is quoted as a prompt quotes.
    rf'(?:{_COLON}|(?:{_ANSWERING})?(?:说[:：]?\s*(?(quoted)(?=["“「])|(?="[^"]*"?$))|叫了你一声$|要你回应这段话$))\s*'
)
_LATER_LABEL = (
    rf'"[^"\n]{{1,24}}"(?:#\d+)?(?:{_NOTE}|{_ANSWERING}|说[:：]?"|[:：]\s*")'
    rf'|(?:(?<=[。！？!?~～"”])|(?<=[^\x00-\x7f] )|(?<=[.!?"] ))(?:NAMES){_COLON}'
)
_ANY_LABEL = re.compile(r"([^\W\d][\w ]{0,11})[:：](?!//)\s*(.*)")
_NICKNAME = re.compile(r"小[一-鿿](?<![结心时说票计])|[老阿][一-鿿]|[a-z_]{3,}\d{2,}", re.IGNORECASE)
_STRAY_NOTE = re.compile(rf"^{_STAMP}$|{_NOTE}[:：]?|^{_ANSWERING}说?|^示例[:：]\s*")
_SAID_AND_ANSWERED = re.compile(rf"^{_QUOTED}\s*(?:→|->)\s*")
_SHORTEST_COPY = 5


class _Line(NamedTuple):
    speaker: str | None
    words: str


class Labels:
    def __init__(self, own_names: Sequence[str], members: Collection[str], heard: Collection[str]) -> None:
        """`heard` is what those members said."""
        self._own = {fold(name) for name in (*_SELF, *own_names)}
        self._heard = {squeeze(fold(text)) for text in heard}
        names = sorted({*_SELF, *own_names, *members} - {""}, key=len, reverse=True)
        known = "|".join([*map(re.escape, names), _ANYONE])
        self._label = re.compile(_LABEL.replace("NAMES", known), re.IGNORECASE)
        self._later_label = re.compile(_LATER_LABEL.replace("NAMES", known))

    def own_words(self, answer: str) -> str:
        """One speaker's words without their label: the bot's, or those it wrote under another's name."""
        written = [
            _STRAY_NOTE.sub("", each) if not self._label.match(each) else each for each in answer.splitlines()
        ]
        if self._is_story(written):
            return "\n".join(written)
        lines = [self._read(part.strip()) for each in written for part in self._parts(each) if part.strip()]
        lines = lines[
            next((index for index, line in enumerate(lines) if not self._is_copy(line)), len(lines)) :
        ]
        if lines and not self._is_own(lines[0]):
            own = (index for index, line in enumerate(lines) if line.speaker and self._is_own(line))
            lines = lines[next(own, 0) :]
        kept = []
        for line in lines:
            if not (self._is_own(line) or (line.speaker == lines[0].speaker and not self._is_copy(line))):
                break
            kept.append(line.words)
        return "\n".join(kept)

    def _parts(self, line: str) -> list[str]:
        """A model may run several speakers into one line."""
        opening = found.end() if (found := self._label.match(line)) else 0
        later = self._later_label.search(line, opening + 1)
        return [line[: later.start()], line[later.start() :]] if later else [line]

    def _read(self, line: str) -> _Line:
        speaker = None
        while found := self._label.match(line):
            speaker = fold(_unquoted(found["quoted"] or found["known"] or found["noted"]))
            line = _unquoted(line[found.end() :], may_be_open=True)
        stranger = None if speaker else _ANY_LABEL.fullmatch(line)
        if stranger and _NICKNAME.fullmatch(stranger[1]):
            speaker, line = stranger[1], stranger[2]
        return _Line(speaker, _unquoted(_SAID_AND_ANSWERED.sub("", line)))

    def _is_story(self, lines: Sequence[str]) -> bool:
        """A joke's dialogue: several labelled lines, some of strangers, and none in the prompt's own form."""
        labelled = [line for line in lines if _ANY_LABEL.fullmatch(line)]
        ours = [found for line in lines if (found := self._label.match(line))]
        is_plain = all(found["known"] and found[0].strip()[:-1] == found["known"] for found in ours)
        is_cast = all(
            found["known"] in ("我", "你") or _NICKNAME.fullmatch(found["known"] or "") for found in ours
        )
        strangers = [line for line in labelled if not self._label.match(line)]
        copies = any(self._is_copy(self._read(line)) for line in labelled)
        return len(labelled) > 1 and bool(strangers) and is_plain and is_cast and not copies

    def _is_own(self, line: _Line) -> bool:
        return line.speaker is None or line.speaker in self._own

    def _is_copy(self, line: _Line) -> bool:
        """A member's line, written out again. So short a one as 晚安 may as well be the answer."""
        words = squeeze(fold(line.words))
        return not self._is_own(line) and len(words) >= _SHORTEST_COPY and words in self._heard


def _unquoted(text: str, *, may_be_open: bool = False) -> str:
    if re.fullmatch(rf"{_QUOTED}[。.]?", text):
        return text.rstrip("。.")[1:-1].replace('\\"', '"').replace("\\n", "\n").strip()
    is_open = may_be_open and text.startswith(('"', "“")) and not re.match(_QUOTED, text)
    return text[1:] if is_open else text
