"""People often react first and give details after. The reaction is a reply in itself."""

import re
from collections.abc import Iterator
from itertools import islice

from insight_core.base.text import CHINESE, PLACEHOLDER, fold_chat, squeeze

_MOST_CLAUSES = 3
_LONGEST = 24  # characters
_PAUSE = re.compile(rf"[。！？]+|(?<=[{CHINESE}])(?:[!?]+|(?=[，,]| [{CHINESE}]| ?{PLACEHOLDER.pattern}))")
_WHOLE_BUBBLE = re.compile(r"(?!虽然|如果|要是|因为|除了|首先|(?:if|when|since)\b).*\w\w.*(?<![,:、])")
# These only lead up to what follows them.
_LEAD_IN = re.compile(
    r"虽然|虽说|如果|要是|假如|除了|除非|既然|不管|无论|就算|哪怕|首先|不[仅但光]|与其|只[要有]|为了|且不说|话说"
    r"|(?:的话|[来起]说|来看|说实话|说真的|说起来|说白了|别的不说|的时候|之[前后]|以[前后]|[题点键的]是|就是说)$"
    r"|^(?:对了|另外|还有|再说了?|一般|不过|[但可]是|所以|因为|其实|比如)$"
)
_CLOSED = re.compile(r"[。!?吧啊呀嘛啦哦噢喔呢吗耶了]$|(?<![什怎这那])么$|是.{1,4}的$|来着$")
_VERDICT = re.compile(
    r"(?:[那这我也还倒就真]|好像|应该|当然|肯定|确实|完全){0,3}"
    r"(?:[不没][^,]{0,3}|[是对有会好行能要]的?|可以的?|确实|的确|当然|同[意感]|赞同|正常|合理的?|难说|一样|差不多"
    r"|无所谓的?|知道|羡慕|厉害|恭喜|抱歉|[感多谢]谢|可惜|原来如此|有道理|笑死|[草艹嗯哈哇唉咦]+)"
)
_CLAUSE_BREAK = re.compile(r"[,。!? ]+(?=.)")


def is_whole_bubble(line: str) -> bool:
    """Whether the first line of a message can do without the others."""
    return _WHOLE_BUBBLE.fullmatch(fold_chat(line)) is not None


def openings(reply: str) -> Iterator[str]:
    """The beginnings of a Chinese reply that are whole remarks, longest first."""
    ends = [pause.end() for pause in islice(_PAUSE.finditer(reply, 0, _LONGEST), _MOST_CLAUSES)]
    for end in reversed(ends):
        if _is_whole(fold_chat(reply[:end])) and squeeze(PLACEHOLDER.sub("", reply[end:])):
            yield reply[:end]


def _is_whole(folded: str) -> bool:
    clauses = _CLAUSE_BREAK.split(folded)
    last = clauses[-1]
    is_closed = _CLOSED.search(last) or _VERDICT.fullmatch(last)
    return bool(is_closed and squeeze(last)) and not any(map(_LEAD_IN.search, clauses))
