"""Lines in a transcript's form: a speaker's label, and the chat that a model goes on to invent."""

import re
from collections.abc import Collection, Sequence
from itertools import dropwhile
from typing import NamedTuple

from insight_core.base.text import fold, squeeze

_SELF = ("你", "我", "助手", "回复", "回答", "assistant", "bot", "ai", "reply")
_ANYONE = r"(?:群友|对方|有人|用户|user|human|system|member)\d*"
_QUOTED = r"""(?:"(?:[^"\\\n]|\\.){0,700}"|“[^”\n]{0,700}”|「[^」\n]{0,700}」)"""
# Before a colon, any such aside is a label's. Elsewhere it must name someone, unlike （回复晚了） or (@_@).
_NOTE = (
    r"[（(](?:(?=[^\n]{1,240}?[）)][:：])(?:@|回复|引用)|@(?=[^\W_])|(?:回复|引用) ?(?=[\"“「@你]))"
    rf"(?:{_QUOTED}|[^）)\n]){{1,120}}+[）)]"
)
_ANSWERING = rf"(?:回复?|引用)(?:{_QUOTED}|[^\s\"“「]){{1,40}}?的话?{_QUOTED}[，,]\s*"
_STAMP = r"(?:[\[（(][^\]）)\n]{0,20}\d:\d\d(?::\d\d)?[\]）)]\s*)"
_COLON = r"\s*(?:：|:(?!//|(?<=\d:)\d))"
# Looks like a name that the model made up, where 注意 or 答案 before a colon does not.
_INVENTED = (
    r"小[一-鿿](?<![结心时说票计])|[老阿][一-鿿]|[王李张刘陈杨赵吴徐孙][一-鿿]{1,2}|[a-z_]{3,20}\d{2,9}"
)
_SPEAKER = (
    rf"(?P<quoted>{_QUOTED})|(?P<opens>[\[【<])?@?(?P<plain>NAMES|{_INVENTED}|[^\s（(]{{1,24}}(?={_NOTE}))"
)
_ASIDE = (
    rf"{_NOTE}|[（(][^）)\n]{{1,12}}[）)]"
    rf"|(?:回复|对|→|->) ?(?:{_QUOTED}|NAMES)(?:说(?=[:：]))?|{_QUOTED}(?=[:：])"
)
# A bare name before 说 may be telling what someone said, unless the rest is quoted as a prompt quotes.
_SAYS = r'(?:对你)?说[:：]?\s*(?(quoted)(?=["“「])|(?="[^"]*"?$))|(?:叫了你一声|要你回应这段话)$'
_LABEL = (
    rf"{_STAMP}?(?:{_SPEAKER})(?:#\d+)?(?(opens)[\]】>](?:{_COLON})?"
    rf"|\s*(?:{_ASIDE})?(?:{_COLON}|(?:{_ANSWERING})?(?:{_SAYS})))\s*"
)
_LATER_LABEL = (
    rf'"[^"\n]{{1,24}}"(?:#\d+)?(?:{_NOTE}|{_ANSWERING}|(?:对你)?说[:：]?"|[:：]\s*")'
    rf'|(?:(?<=[。！？!?~～"”])|(?<=[^\x00-\x7f] )|(?<=[.!?"] ))(?:NAMES){_COLON}'
)
_HEADED = re.compile(rf"({_QUOTED}|[^\W\d][\w ]{{0,11}})[:：](?!//)(.+)")
_ASKS_WHAT_WAS_SAID = re.compile(r"[说讲][了的过]?是?(?:啥|什么)|[怎咋]么?说")
_OPEN_BRACE = re.compile(r"\{[^}]*$")
_ANY_LABEL = re.compile(r"([^\W\d][\w ]{0,11})[:：](?!//)\s*(.*)")
_ASKS_FOR_A_STORY = re.compile(r"笑话|故事|段子|对话|相声|小品|joke|story|dialog")
_STRAY_NOTE = re.compile(
    rf"^{_STAMP}$|{_NOTE}[:：]?|^{_ANSWERING}(?:对你)?说?|^示例[:：]\s*(?:有人(?:对你)?说.*)?"
)
_SAID_AND_ANSWERED = re.compile(rf"^{_QUOTED}\s*(?:→|->)\s*")
_SHORTEST_COPY = 5
_MAY_HOLD_A_LABEL = re.compile(r'[:："“「\[【<（(]|叫了你一声|要你回应')


class _Line(NamedTuple):
    speaker: str | None
    words: str


def without_labels(
    answer: str, own_names: Sequence[str], members: Collection[str], heard: Collection[str]
) -> str:
    """Most answers skip the patterns, which hold these names and take milliseconds to compile."""
    return (
        _Labels(own_names, members, heard).own_words(answer) if _MAY_HOLD_A_LABEL.search(answer) else answer
    )


class _Labels:
    def __init__(self, own_names: Sequence[str], members: Collection[str], heard: Collection[str]) -> None:
        """`heard` is what those members said."""
        self._own = {fold(name) for name in (*_SELF, *own_names)}
        self._bot, self._members = set(own_names), set(members)
        self._present = {fold(name) for name in (*own_names, *members)}
        self._heard = {squeeze(fold(text)) for text in heard}
        names = sorted({*_SELF, *own_names, *members} - {""}, key=len, reverse=True)
        known = "|".join([*map(re.escape, names), _ANYONE])
        self._label = re.compile(_LABEL.replace("NAMES", known), re.IGNORECASE)
        self._own_says = re.compile(rf"^(?:{'|'.join(map(re.escape, own_names))}) ?说[:：]", re.MULTILINE)
        # Only a prompt puts a member's name in these quotes, so such a line tells of the transcript.
        self._narration = re.compile(rf'"(?:{"|".join([*map(re.escape, members), _ANYONE])})"')
        self._later_label = re.compile(_LATER_LABEL.replace("NAMES", known))

    def own_words(self, answer: str) -> str:
        """One speaker's words without their label: the bot's, or those it wrote under another's name."""
        written = list(map(_unquoted, self._own_says.sub("你：", answer).splitlines()))
        written = [each for each in written if self._label.match(each) or not self._narration.match(each)]
        written = [each if self._label.match(each) else _STRAY_NOTE.sub("", each) for each in written]
        if self._is_story(written) or self._is_list(written):
            return "\n".join(written)
        lines = [self._read(part.strip()) for each in written for part in self._parts(each) if part.strip()]
        lines = list(dropwhile(self._is_copy, lines))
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
        if not later or _OPEN_BRACE.search(line, 0, later.start()):  # a key in JSON
            return [line]
        return [line[: later.start()], line[later.start() :]]

    def _read(self, line: str) -> _Line:
        speaker = None
        while (found := self._label.match(line)) and not self._has_subject(line):
            speaker = fold(_unquoted(found["quoted"] or found["plain"]))
            line = _unquoted(line[found.end() :], may_be_open=True)
        return _Line(speaker, _unquoted(_SAID_AND_ANSWERED.sub("", line)))

    def _has_subject(self, line: str) -> bool:
        """It opens with what the chat asked about, as `李白：…` or `“内卷”：…` may."""
        if not (found := _HEADED.fullmatch(line)):
            return False
        name = fold(_unquoted(found[1]))
        if name.endswith("说") and any(map(_ASKS_WHAT_WAS_SAID.search, self._heard)):
            return name[:-1] not in self._own
        words = squeeze(name)
        if not words or self._is_speaker(name) or found[2].lstrip().startswith('"'):
            return False
        return any(words in each for each in self._heard)

    def _is_list(self, lines: Sequence[str]) -> bool:
        """Where one heading is plainly no name, as 华为 is not, neither is the 小米 beside it."""
        headed = [found for line in lines if (found := _ANY_LABEL.fullmatch(line))]
        labelled = [line for line in lines if self._label.match(line)]
        return (
            any(found[0] not in labelled for found in headed)
            and all(map(_ANY_LABEL.fullmatch, labelled))
            and not any(self._is_speaker(fold(found[1])) for found in headed if found[1] not in ("我", "你"))
            and not any(self._later_label.search(line, len(line.partition("：")[0]) + 1) for line in lines)
        )

    def _is_speaker(self, name: str) -> bool:
        return name in self._own or name in self._present or re.fullmatch(_ANYONE, name) is not None

    def _is_story(self, lines: Sequence[str]) -> bool:
        """A dialogue that was asked for or goes back and forth, unless it is this chat's own, continued."""
        speakers = [found[1] for line in lines if (found := _ANY_LABEL.fullmatch(line))]
        cast = set(speakers)
        is_asked_for = any(map(_ASKS_FOR_A_STORY.search, self._heard))
        if len(cast) < 2 or not (is_asked_for or len(speakers) > len(cast)):
            return False
        is_in_prompts_form = any(self._label.match(line) and not _ANY_LABEL.fullmatch(line) for line in lines)
        is_this_chat = (
            cast & self._bot
            or (cast <= {*self._members, *_SELF} and not is_asked_for)
            or any(re.fullmatch(_ANYONE, speaker, re.IGNORECASE) for speaker in cast)
        )
        return not (
            is_in_prompts_form or is_this_chat or any(self._is_copy(self._read(line)) for line in lines)
        )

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
