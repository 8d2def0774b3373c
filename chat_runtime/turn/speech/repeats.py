"""Saying the same again: the bot to the same listener, a model in a loop, or several people at once."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from chat_runtime.turn.speech.sentences import sentences
from insight_core.base.messages.model import Message
from insight_core.base.text import fold, squeeze

_TOGETHER_SECONDS = 15
_NEAR_REPEAT = 0.85
_LONGEST_REFRAIN = 7  # a joke or a song may say so short a thing twice
_NUMBER = re.compile(r"\d+")
_FILLER = re.compile(
    r"[啊呀啦吧呢嘛吗哦喔噢哟咯喽哈呐鸭了]|请问|一下|大家|\b(?:please|pls|hey|all|everyone)\b"
)
_SPOKEN_FORMS = {"啥": "什么", "咋": "怎么"}
_OF_THE_SPEAKER = re.compile(r"[我俺](?!们)|\b(?:i|me|my)\b")


def repeats(text: str, earlier: Iterable[str]) -> bool:
    """The same words with another number say something new."""
    words, numbers = _words(text), _NUMBER.findall(text)
    return any(
        numbers == _NUMBER.findall(other)
        and SequenceMatcher(None, words, _words(other)).ratio() >= _NEAR_REPEAT
        for other in earlier
    )


def without_loops(answer: str) -> str:
    seen, lines = set[str](), [""]
    for line in answer.splitlines():
        fresh = ""
        for sentence in sentences(line):
            if len(words := _words(sentence)) <= _LONGEST_REFRAIN or words not in seen:
                fresh += sentence
            seen.add(words)
        lines += [fresh] if fresh != lines[-1] else []
    return "\n".join(lines)


def said_together(one: Message, other: Message) -> bool:
    return abs(one.time - other.time) <= _TOGETHER_SECONDS


def joins_in(call: Message, answered: Sequence[Message]) -> bool:
    """Whether it only says what someone else just said, so that one reply does for both.

    "我叫什么" is another question in each mouth.
    """
    gist = _gist(call.text)
    if not gist or _OF_THE_SPEAKER.search(fold(call.text)):
        return False
    return any(
        said_together(call, each)
        and each.user_id != call.user_id
        and (each.quoted_seq, set(each.mentions[1:])) == (call.quoted_seq, set(call.mentions[1:]))
        and _gist(each.text) == gist
        for each in answered
    )


def _words(text: str) -> str:
    return squeeze(fold(text)) or text


def _gist(text: str) -> str:
    """Signs between digits stay: 1+2 is not 1-2."""
    plain = _FILLER.sub("", fold(text)).translate(str.maketrans(_SPOKEN_FORMS))
    return re.sub(r"[^\w+*/^<>=.-]|[.-](?!\d)", "", plain)
