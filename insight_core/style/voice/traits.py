"""What one line shows of how its writer writes."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from insight_core.base.text import CHINESE, PLACEHOLDER
from insight_core.style.voice.script import script_of


class Habit(StrEnum):
    LENGTH = "length"
    BUBBLES = "bubbles"
    SCRIPT = "script"
    ENDING = "ending"
    PARTICLES = "particles"
    LAUGHTER = "laughter"
    EMOJI = "emoji"
    ADDRESS = "address"
    ENGLISH = "english"


class Ending(StrEnum):
    BARE = "bare"
    STOP = "stop"
    QUESTION = "question"
    EXCLAMATION = "exclamation"
    ELLIPSIS = "ellipsis"
    TILDE = "tilde"


class Trait(NamedTuple):
    habit: Habit
    form: str | int = ""  # empty for the habit in any form


PARTICLES = "啊呀吧呢嘛啦哦喔噢哟喲唷咯喽嘍囉啰呐吶捏耶欸诶誒齁嘞咧哇喵哒噠呗唄"
_PICTURE = "[\U0001f300-\U0001faff\u2600-\u27bf\u2b50][\ufe0f\U0001f3fb-\U0001f3ff]*"
EMOJI = (
    rf"{_PICTURE}(?:\u200d{_PICTURE})*|\[doge\]"
    r"|(?<![A-Za-z0-9:])(?::[a-z_+-][a-z0-9_+-]{1,30}:|[:;]-?[)(DPpO]|=[)D]|<3|\^_*\^|@_?@|= ?\.? ?=|>[_.]?<"
    r"|-_+-|T[_.]T|[Qq][AaWw][Qq]|Q_?Q(?![群号號])|[Oo]rz|OTZ|\\o/)(?![A-Za-z0-9])"
    r"|[(（][^()（）\n]{0,6}[ωД▽∀﹏´｀・°≧╯][^()（）\n]{0,6}[)）]"
)
# Each as it is usually spelt, with all the ways to stretch it.
LAUGHS = {
    "哈哈": "哈{2,}",
    "呵呵": "呵{2,}",
    "嘿嘿": "嘿{2,}",
    "嘻嘻": "嘻{2,}",
    "笑死": "笑死我?了?",
    "草": rf"(?<![{CHINESE}])[草艹]+(?![{CHINESE}])",
    "噗": rf"噗+(?![{CHINESE}])",
    "233": r"(?<![\d.])233+(?![\d.])",
    **{
        form: f"(?<![A-Za-z0-9])(?i:{stretched})(?![A-Za-z0-9])"
        for form, stretched in {
            "XD": "xd+",
            "hhh": "h{3,}",
            "www": r"w{3,}(?!\.\w)",
            "haha": "a?(?:h[ae]){2,}h?",
            "lol": "lo+l",
            "lmao": "lmf?ao+",
        }.items()
    },
}

_LAUGH_FORMS = list(LAUGHS)
_LAUGH = re.compile(
    f"(?=[哈呵嘿嘻笑草艹噗2XxHhWwAaLl])(?:{'|'.join(f'({each})' for each in LAUGHS.values())})"
)
_EMOJI = re.compile(rf"(?=[\U0001f300-\U0001faff\u2600-\u2b50\[:;=<^@>TQqOo\\(（-])(?:{EMOJI})")
_PARTICLE = re.compile(rf"[{PARTICLES}](?<=[{CHINESE}].)(?![{CHINESE}])")
ADDRESS = (
    r"大佬|大大(?![的地小方])|大神|老哥|老铁|老鐵|兄弟[们們]?|哥[们們]|姐妹[们們]?|集美|家人[们們]|宝子|寶子|宝宝|寶寶"
    r"|[亲親][们們]|小伙伴|朋友[们們]|各位|大家|楼主|樓主|群主|您"
)
_ADDRESS = re.compile(ADDRESS)
_ENGLISH_ADDRESS = re.compile(r"\b(?:bro|dude|guys|mate|folks|sir|buddy|y'all|everyone)\b")
_ENGLISH = re.compile(r"(?<![A-Za-z0-9_])[A-Za-z]{2,}(?![A-Za-z0-9_])")
_NOT_WORDS = re.compile(rf"{PLACEHOLDER.pattern}|https?://[!-~]+|@[\w-]+")
_ENDINGS = {
    **dict.fromkeys("。.．", Ending.STOP),
    **dict.fromkeys("？?", Ending.QUESTION),
    **dict.fromkeys("！!", Ending.EXCLAMATION),
    **dict.fromkeys("…⋯", Ending.ELLIPSIS),
    **dict.fromkeys("～~〜", Ending.TILDE),
}


def written_lines(text: str) -> list[str]:
    """The lines that hold anything but media, links and @names, without those."""
    return [line for each in _NOT_WORDS.sub("", text).split("\n") if (line := each.strip())]


def traits_of(text: str) -> Iterator[Trait]:
    """One for its bubbles, and then each line's."""
    if lines := written_lines(text):
        yield Trait(Habit.BUBBLES, len(lines))
    for line in lines:
        yield from line_traits(line)


def line_traits(line: str) -> list[Trait]:
    """Each at most once, so that counting them counts lines."""
    traits = [Trait(Habit.LENGTH, len(line))]
    if script := script_of(line):
        traits.append(Trait(Habit.SCRIPT, script))
    plain = line
    if emoji := _EMOJI.findall(line):
        traits += _used(Habit.EMOJI, emoji)
        plain = _EMOJI.sub(" ", line).rstrip()
    traits.append(Trait(Habit.ENDING, ending_of(plain)))
    if laughs := [_LAUGH_FORMS[(laugh.lastindex or 0) - 1] for laugh in _LAUGH.finditer(plain)]:
        traits += _used(Habit.LAUGHTER, laughs)
        plain = _LAUGH.sub(" ", plain)
    if particles := _PARTICLE.findall(plain):
        traits += _used(Habit.PARTICLES, particles)
    if called := _ENGLISH_ADDRESS.findall(plain.lower()) if plain.isascii() else _ADDRESS.findall(plain):
        traits += _used(Habit.ADDRESS, called)
    if _ENGLISH.search(plain):
        traits.append(Trait(Habit.ENGLISH))
    return traits


def ending_of(line: str) -> Ending:
    return Ending.ELLIPSIS if line.endswith(("..", "。。")) else _ENDINGS.get(line[-1:], Ending.BARE)


def _used(habit: Habit, forms: list[str]) -> list[Trait]:
    return [Trait(habit, form) for form in dict.fromkeys(["", *forms])]
