"""Turns a dialogue act and the look of a reply into the four controlled values."""

import re
from dataclasses import dataclass

from insight_core.base.text import EMOTICON, terms
from insight_core.models.labels import Action, Form, Intensity, Manner, Relation
from insight_core.style.local.acts import Act
from insight_core.style.local.utterance import Utterance


@dataclass(frozen=True, slots=True)
class _Stance:
    action: Action
    relation: Relation
    intensity: Intensity = Intensity.NEUTRAL


_STANCES = {
    # No action means "remark", so a plain statement counts as support for the talk going on.
    Act.STATEMENT: _Stance(Action.SUPPORT, Relation.FOLLOW_UP),
    Act.QUESTION: _Stance(Action.QUESTION, Relation.FOLLOW_UP),
    Act.AGREEMENT: _Stance(Action.AGREE, Relation.AGREE),
    Act.DISAGREEMENT: _Stance(Action.CHALLENGE, Relation.DISAGREE),
    Act.COMFORT: _Stance(Action.COMFORT, Relation.FOLLOW_UP, Intensity.SOFT),
    Act.PRAISE: _Stance(Action.SUPPORT, Relation.AGREE),
    Act.THANKS: _Stance(Action.SUPPORT, Relation.FOLLOW_UP, Intensity.SOFT),
    Act.APOLOGY: _Stance(Action.COMFORT, Relation.CLARIFY, Intensity.SOFT),
    Act.GREETING: _Stance(Action.ECHO, Relation.ECHO, Intensity.SOFT),
    Act.JOKE: _Stance(Action.TEASE, Relation.JOKE),
    Act.SURPRISE: _Stance(Action.QUESTION, Relation.FOLLOW_UP, Intensity.SHARP),
    Act.DISMISSAL: _Stance(Action.DISMISS, Relation.FOLLOW_UP, Intensity.QUIET),
    Act.MOCKERY: _Stance(Action.MOCK, Relation.JOKE, Intensity.SHARP),
    Act.CONFRONTATION: _Stance(Action.CONFRONT, Relation.ESCALATE, Intensity.STRONG),
    Act.INSULT: _Stance(Action.INSULT, Relation.ESCALATE, Intensity.STRONG),
}
_ANSWER = _Stance(Action.SUPPORT, Relation.CLARIFY)
_ECHO = _Stance(Action.ECHO, Relation.ECHO)
_RITUALS = frozenset({Act.GREETING, Act.THANKS, Act.APOLOGY})

_NO_WORDS = re.compile(rf"(?:{EMOTICON}|[\W_])*+")
_EMPHATIC = re.compile(r"[!?]{2}|太.{1,4}了|死了|卧槽|啊啊|\b(?:omg|damn|absolutely)\b")
_TRAILING_OFF = re.compile(r"(?:\.\.|。。|,)$")
_GENTLE = re.compile(r"[~呀啦哦嘛哒]$|:-?\)")


def manner_of(act: Act, trigger: Utterance, reply: Utterance) -> Manner:
    stance = _stance(act, trigger, reply)
    return Manner(stance.action, stance.relation, _form(act, reply), _intensity(stance.intensity, reply))


def _stance(act: Act, trigger: Utterance, reply: Utterance) -> _Stance:
    if act is Act.STATEMENT:
        if trigger.asks:
            return _ANSWER
        own = set(terms(reply.folded))
        if len(own.intersection(terms(trigger.folded))) > len(own) / 2:
            return _ECHO
    return _STANCES[act]


def _form(act: Act, reply: Utterance) -> Form:
    if act is Act.QUESTION or reply.folded.endswith("?"):
        return Form.QUESTION
    if _NO_WORDS.fullmatch(reply.folded):
        return Form.EMOJI
    if act in _RITUALS:
        return Form.CALL_RESPONSE
    return Form.FRAGMENT if len(reply.tokens) == 1 or _TRAILING_OFF.search(reply.folded) else Form.SHORT


def _intensity(usual: Intensity, reply: Utterance) -> Intensity:
    if _EMPHATIC.search(reply.folded):
        return Intensity.STRONG
    if usual is not Intensity.NEUTRAL:
        return usual
    if _TRAILING_OFF.search(reply.folded):
        return Intensity.QUIET
    return Intensity.SOFT if _GENTLE.search(reply.folded) else usual
