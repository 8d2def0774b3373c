"""From what a model wrote to bubbles that a person might have typed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from chat_runtime.turn.context import TurnContext
from insight_core.base.errors import UnusableAnswer
from insight_core.base.messages.segments import tidy
from insight_core.base.text import fold

_PLACEHOLDER = re.compile(
    r"[\[【<(（]\s*(?:CQ:|(?:发送了?)?(?:图片|表情包?|动画表情|媒体|语音|视频|文件|贴图"
    r"|image|photo|sticker|emoji|media|face)"
    r"(?=\s*[:：,\]】>)）]))[^\]】>)）]*[\]】>)）]",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"\*\*|^#{1,4} |^[-*•] |^```\w*$", re.MULTILINE)
_NOT_SPEECH = re.compile(
    r"""^\s*[{\[]\s*["{]|^\W*(?:\w*error|\w*exception|错误|异常|请求失败|调用失败)"""
    r"\s*(?:code)?\s*[:：\]]|traceback \(most"
    r"|internal server error|rate limit exceeded|服务器繁忙，请稍后|【(?:群聊记录|私聊记录|在对你说)】",
    re.IGNORECASE,
)
_SERIOUS = re.compile(
    r"怎么(?!样|了|这么|又)|怎样|如何|为什么|为啥|帮我|帮忙|请问|请教|解释|区别|步骤|建议|教我|难受|崩溃|害怕"
    r"|\b(?:how (?:do|to|can|does|should)|why|help|explain|difference|advice)\b"
)
_SENTENCE = re.compile(r"(?<=[。！？!?…～~])(?![。！？!?…～~”」）)])|(?<=\.)(?= )")
_CLAUSE = re.compile(r"(?<=[，、；;：])|(?<=,)(?= )")
_WORD = re.compile(r"(?= )")
_NOT_WORDS = re.compile(r"[\W_]+")
_NUMBER = re.compile(r"\d+")
_NEAR_REPEAT = 0.85
# Far more than is ever sent. On a model that loops, the patterns above take quadratic time.
_LONGEST_ANSWER = 8000


@dataclass(frozen=True, slots=True)
class Reply:
    context: TurnContext
    lines: list[str]  # whole, so that a link cannot slip past the outgoing gate in two halves
    bubbles: list[str]
    removed: Sequence[str] = ()  # the cause of each thing that the gate took out, in order

    @property
    def withheld(self) -> str | None:
        """What took the last of it, if nothing is left to say."""
        return self.removed[-1] if self.removed and not self.bubbles else None


def is_serious(text: str) -> bool:
    """Whether a message asks for help or thought, so that its answer may be longer than the group's habit."""
    return _SERIOUS.search(fold(text)) is not None


def spoken_lines(answer: str, names: Sequence[str]) -> list[str]:
    answer = answer[:_LONGEST_ANSWER]
    if _NOT_SPEECH.search(answer):
        raise UnusableAnswer("the answer is an error or data, not speech")
    own_name = re.compile(rf"^\"?(?:{'|'.join(map(re.escape, ('你', *names)))})\"?\s*[:：]\s*")
    lines = tidy(_MARKUP.sub("", _PLACEHOLDER.sub("", answer))).splitlines()
    if spoken := [bare for line in lines if (bare := _unquoted(own_name.sub("", line)))]:
        return spoken
    raise UnusableAnswer("the answer holds nothing but placeholders")


def as_bubbles(lines: Iterable[str], max_length: int, max_bubbles: int) -> list[str]:
    """Each line is a bubble, cut further at the best places if too long. What does not fit is left unsaid."""
    sentences = [
        _pieces(sentence, max_length, (_CLAUSE, _WORD))
        for line in lines
        for sentence in _packed(_SENTENCE.split(line), max_length)
    ]
    bubbles: list[str] = []
    for pieces in sentences:
        if bubbles and len(bubbles) + len(pieces) > max_bubbles:
            break  # better a sentence short than stopping in the middle of one
        bubbles += pieces
    return [trimmed for bubble in bubbles[:max_bubbles] if (trimmed := bubble.strip().rstrip("，,、；;"))]


def repeats(text: str, earlier: Iterable[str]) -> bool:
    """The same words with another number say something new."""
    words, numbers = _NOT_WORDS.sub("", fold(text)) or text, _NUMBER.findall(text)
    return any(
        numbers == _NUMBER.findall(other)
        and SequenceMatcher(None, words, _NOT_WORDS.sub("", fold(other)) or other).ratio() >= _NEAR_REPEAT
        for other in earlier
    )


def _pieces(text: str, limit: int, breaks: Sequence[re.Pattern[str]]) -> list[str]:
    text = text.strip()
    if len(text) <= limit or not breaks:
        return [text[start : start + limit] for start in range(0, len(text), limit)]
    best, *others = breaks
    return [piece for part in _packed(best.split(text), limit) for piece in _pieces(part, limit, others)]


def _packed(parts: Iterable[str], limit: int) -> list[str]:
    packed: list[str] = []
    for part in parts:
        if packed and len((packed[-1] + part).strip()) <= limit:
            packed[-1] += part
        else:
            packed.append(part)
    return packed


def _unquoted(line: str) -> str:
    wrapped = len(line) > 1 and line[0] + line[-1] in {'""', "“”", "「」"} and line[-1] not in line[1:-1]
    return (line[1:-1] if wrapped else line).strip()
