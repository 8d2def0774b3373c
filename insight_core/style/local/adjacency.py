"""Some acts only follow certain others. One that is out of place shows a wrong link."""

import re

from insight_core.style.local.acts import Act
from insight_core.style.local.utterance import Utterance
from insight_core.style.pairs import Pair, PairKind

# Said after one's own line, these answer somebody else.
_ANSWERING_ACTS = frozenset({Act.AGREEMENT, Act.COMFORT, Act.PRAISE, Act.THANKS, Act.GREETING})
_COMING_OR_GOING = re.compile(
    r"\b(?:hi+|hey+a?|hello+|hiya|howdy|yo|greetings|welcome|morning|evening|afternoon|(?:good)?night|(?:good)?bye"
    r"|see (?:you|ya)|cya|sleep|bed|go|off|later|any(?:one|body)|new|joined|back|meet|thanks?|happy)\b"
    r"|[早晚午]安?|你好|家好|睡|困|拜|见|走|撤|溜|来|新|回|出[门发]|嗨|快乐"
)
_BARE_GREETING = re.compile(r"(?:hi+|hey+|hello+|yo)(?: (?:all|there|guys|everyone|everybody))?\W*")
_STRAY_MARK = re.compile(r"[^\w?!\u2600-\U0010ffff]+")


def is_fitting(act: Act, pair: Pair, trigger: Utterance, reply: Utterance) -> bool:
    if any(
        len(side.tokens) == len(side.folded) and _STRAY_MARK.fullmatch(side.folded)
        for side in (trigger, reply)
    ):
        return False
    if pair.kind is PairKind.CONTINUATION:
        return act not in _ANSWERING_ACTS
    if pair.quoted:
        return True
    if act is Act.GREETING:
        return _COMING_OR_GOING.search(trigger.folded) is not None
    if _BARE_GREETING.fullmatch(trigger.folded):
        return act is Act.QUESTION
    return not (act is Act.THANKS and trigger.folded.endswith("?"))
