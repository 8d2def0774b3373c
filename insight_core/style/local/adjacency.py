"""Some acts only follow certain others. One that is out of place shows a wrong link, or half a thought."""

import re

from insight_core.models.pairs import PairKind
from insight_core.style.local.acts import Act
from insight_core.style.local.utterance import Utterance
from insight_core.style.local.vocabulary import plain_spelling
from insight_core.style.pairs import Pair

# Said after one's own line, these answer somebody else.
_ANSWERING_ACTS = frozenset({Act.AGREEMENT, Act.COMFORT, Act.PRAISE, Act.THANKS, Act.GREETING})
_GOING_ON = re.compile(
    r"(?:but|so|anyways?|though|also|plus|at least|i mean|i guess|hopefully|maybe|actually|oh wait|let me)\b"
)
_COMING_OR_GOING = re.compile(
    r"\b(?:hi+|hey+a?|hello+|hiya|howdy|yo|greetings|welcome|morning|evening|afternoon|night|bye"
    r"|goodnight|goodbye|see (?:you|ya)|cya|sleep|bed|go|off|later|anyone|anybody|new|joined|back"
    r"|meet|thanks?|happy)\b"
    r"|[早晚午睡困拜见走撤溜来新回嗨]|你好|家好|出[门发]|快乐"
)
_BARE_GREETING = re.compile(r"(?:hi+|hey+|hello+|yo)(?: (?:all|there|guys|everyone|everybody))?\W*")


def is_fitting(act: Act, pair: Pair, trigger: Utterance, reply: Utterance) -> bool:
    if act is Act.STATEMENT and not _says_something(reply, asked=trigger.asks):
        return False
    if pair.kind is PairKind.CONTINUATION:
        return _goes_on(act, reply)
    if pair.quoted:
        return True
    if act is Act.GREETING:
        return _COMING_OR_GOING.search(trigger.folded) is not None
    if _BARE_GREETING.fullmatch(trigger.folded):
        return act is Act.QUESTION
    return not (act is Act.THANKS and trigger.folded.endswith("?"))


def _says_something(statement: Utterance, *, asked: bool) -> bool:
    """One word can answer a question. Unasked, it is a stray word or a correction, but a laugh is not."""
    return statement.word_count >= (1 if asked else 2) or not plain_spelling(statement.folded).strip()


def _goes_on(act: Act, reply: Utterance) -> bool:
    if act in _ANSWERING_ACTS or not reply.word_count:
        return False
    # A Chinese bubble is mostly a whole clause. English typists break off in mid-sentence.
    if act in (Act.STATEMENT, Act.JOKE, Act.SURPRISE) and reply.folded.isascii():
        return _GOING_ON.match(reply.folded) is not None
    return True
