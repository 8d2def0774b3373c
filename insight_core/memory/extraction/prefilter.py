"""The free filter: which messages could hold something worth remembering."""

import re

from insight_core.base.messages.model import Message, Speaker
from insight_core.base.safety import SafetyFilter
from insight_core.base.text import PLACEHOLDER, fold, terms
from insight_core.memory.pins import thing_to_remember
from insight_core.memory.requests import asks_to_be_forgotten

_ABOUT_ONESELF = re.compile(r"[我俺咱]|本人|\b(?:i|i'm|i've|i'll|im|my|we|our)\b")
_OF_LASTING_USE = re.compile(
    r"喜欢|讨厌|最爱|害怕|怕|过敏|生日|住在|搬|养了|买了|报名|考[试研上完]|面试|入职|辞职|离职|毕业|结婚|分手|生病|住院|手术|出差|旅[游行]"
    r"|打算|准备|计划|决定|开始|终于|其实|说错|改成|[明后昨]天|[下上这]周|[下上]个?月|[今明去]年|[爸妈]|女朋友|男朋友|老[婆公]|孩子|工作|专业"
    r"|\b(?:love|like|hate|afraid|allergic|birthday|live|mov(?:e|ed|ing)|bought|got|job"
    r"|work(?:ing)?|interview|exam|graduat\w+|married|sick|plan\w*|going to|started|finally|actually"
    r"|tomorrow|yesterday|next|last|wife|husband|mom|dad|kids?|years?)\b"
)
_TEACHES = re.compile(
    r"先.{2,40}(?:再|然后)|步骤|方法是|的意思是|就是指|\b(?:first\b.{2,80}\bthen|the trick is|stands for)\b"
)
_FEWEST_TERMS = 3


def is_worth_reading(message: Message, spoken: str, safety: SafetyFilter, *, to_bot: bool) -> bool:
    """`spoken` is its text without the name that it opens with."""
    folded = fold(PLACEHOLDER.sub("", spoken))
    if message.speaker is not Speaker.HUMAN or len(set(terms(folded))) < _FEWEST_TERMS:
        return False
    if (to_bot and thing_to_remember(spoken)) or asks_to_be_forgotten(
        spoken
    ):  # the runtime has dealt with it
        return False
    promising = (
        to_bot
        or _TEACHES.search(folded)
        or (_ABOUT_ONESELF.search(folded) and _OF_LASTING_USE.search(folded))
    )
    return bool(promising) and not safety.hazard(spoken)
