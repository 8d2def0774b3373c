"""Whether a pair could be shown to a model without passing on names or facts."""

import re
from functools import lru_cache

from insight_core.base.text import (
    CHINESE,
    EMOTICON,
    IMAGE,
    MEDIA,
    RECENT_TEXTS,
    chinese_runs,
    fold,
    fold_chat,
    squeeze,
    words,
)
from insight_core.style.local.utterance import asks
from insight_core.style.local.vocabulary import Vocabulary, plain_spelling

_SURNAMES = "王李张刘陈杨黄赵吴周徐孙朱胡郭何林罗郑梁宋唐韩冯邓曹彭萧田董袁潘蒋蔡杜苏魏吕丁沈"
_HANDLE_OR_CODE = re.compile(
    r"@\w|^[a-z][\w-]+ ?:(?: |[^!-~])|\w\+\+"
    r"|[`{}]|\\\w\w|\w ?=[=>]|\w\(\)|</?[a-z]+>|[a-z]_[a-z]+\b(?![_:])|[a-z]{3}\d{3}|~?/\w+/"
)
_CHINESE_NAME = re.compile(rf"[小老][{_SURNAMES}]|[{_SURNAMES}](?:[哥姐总叔]|老师|同学|先生|经理)|我叫|名叫")
# Where a nickname tends to stand. It is one if the vocabulary has no such word.
_NICKNAME_SLOT = re.compile(rf"[小老阿][{CHINESE}]|[{CHINESE}][哥姐酱]|(?<=谢谢|欢迎)[^你您啦了呀啊\W]{{2}}")
_EMOTICON = re.compile(EMOTICON, re.IGNORECASE)
_INTRODUCTION = re.compile(r"[Mm]y name|\b(?:[Ii]'?m|[Ii] am|[Hh]i|[Hh]ey|[Hh]ello|[Tt]hanks),? [A-Z][a-z]")
_MID_SENTENCE_CAPITAL = re.compile(r"[a-z,] [A-Z][a-z]{2}")
_QUANTITY = re.compile(r"[二三四五六七八九十百千]一?[十百千万点号月块元岁楼个张]|(?:周|星期)[一二三四五六日]")
_NUMBER_OR_TITLE = re.compile(rf"\d+|(?![我你他她的是个位])[{CHINESE}](?:师傅|老师)")

# Most pictures in chat are stickers, which the words can do without. These words point at theirs.
_SHOWING = re.compile(r"这[个张本些里]|看看|[你来]看|图|[↑↓]|\b(?:this|these|here|look)\b")
# What ties a reply to one occasion.
_OCCASION = re.compile(
    r"[今明昨前后][天晚年早]|[上下这本]个?[周次集期月]|[刚已]|[之以目]前|最近|现在|到时|正在"
)
_ASKS_FOR_FACT = re.compile(
    r"(?<!为)(?:什么|啥)(?![都也])|[哪谁](?![都也])|多[少久]|几[点个天号]|怎么(?![这那还又会都])"
)
# Each of these makes a reply a reaction to what was said, rather than a report.
_REACTIONS = tuple(
    map(
        re.compile,
        (
            r"你",
            r"(?:^|[\W你那])[这那](?![个里边两几本张期])",
            r"!|太.{1,6}了|[好真][^,的了]{1,3}[啊呀]",
            r"原来|居然|竟然|果然|确实|不愧|难怪|反正|毕竟|然而|不如|羡慕|期待|希望|没事|不错|也是|是吧|[笑哈草]",
        ),
    )
)

_RULED_OUT = 3.0  # nothing makes up for this
_DETAIL = 0.8
_STRANGE_WORD = 0.6
_OF_ONE_OCCASION = 0.6
_GIVES_A_FACT = 0.35
_REACTION = 0.25
_EASY_TRIGGER = 60  # characters; a longer one is ever less likely to be met again
_COST_PER_CHARACTER = 0.002
_RARE_CHARACTER = 0.35  # alone, it is as often slang as part of a name
_RARE_WORD = 0.8
_MIXED_IN_WORD = 0.35
_BRIEF = 8  # characters; each further one is more room for a fact
_COST_PER_REPLY_CHARACTER = 0.03


@lru_cache(RECENT_TEXTS)
def reusability(trigger: str, reply: str, vocabulary: Vocabulary) -> float:
    """From 0 to 1, halving with each unit of specificity. A trigger may have a subject, but no names."""
    said, answered = fold_chat(trigger), fold_chat(reply)
    cost = vocabulary.specificity(answered, "" if answered.isascii() and said.isascii() else said)
    if cost >= _RULED_OUT:
        return float(0.5**cost)
    if not answered.isascii():
        cost = max(0, cost + _stance_cost(said, answered))
    if (IMAGE in reply or MEDIA in reply) and _SHOWING.search(answered):
        cost += _RULED_OUT
    cost += _COST_PER_CHARACTER * max(0, len(trigger) - _EASY_TRIGGER)
    if _identifies(reply, vocabulary) or _identifies(trigger, vocabulary):
        cost += _RULED_OUT
    if (_MID_SENTENCE_CAPITAL if reply.isascii() else _QUANTITY).search(reply):
        cost += _DETAIL
    return float(0.5**cost)


def _stance_cost(trigger: str, reply: str) -> float:
    cost = _OF_ONE_OCCASION if _OCCASION.search(reply) else 0
    if asks(trigger) and _ASKS_FOR_FACT.search(trigger) and not asks(reply):
        return cost + _GIVES_A_FACT
    return cost - _REACTION * min(2, sum(1 for sign in _REACTIONS if sign.search(reply)))


@lru_cache(RECENT_TEXTS)
def plainness(reply: str, vocabulary: Vocabulary) -> float:
    """From 0 to 1: how surely a Chinese reply holds no name, even one that the trigger gave it.

    A group's commonest words are often its game's characters, so only chat at large says what is everyday.
    """
    plain = plain_spelling(fold_chat(reply))
    if plain.isascii():
        return 1.0
    cost = sum(_RARE_WORD if len(word) > 1 else _RARE_CHARACTER for word in vocabulary.rare_words(plain))
    cost += _RARE_WORD * len(_NUMBER_OR_TITLE.findall(plain))
    cost += _MIXED_IN_WORD * sum(not vocabulary.is_small_talk(word) for word in words(plain))
    cost += _COST_PER_REPLY_CHARACTER * max(0, len(squeeze(plain)) - _BRIEF)
    return float(0.5**cost)


def strangeness(trigger: str, vocabulary: Vocabulary) -> float:
    """The cost of a trigger's unknown Latin words: names, typos, jargon or a language that is not covered."""
    latin = words(_EMOTICON.sub(" ", trigger.replace("’", "'")))
    unknown = [word for word in latin if not (word.isdigit() or _is_known(word, vocabulary))]
    if chinese_runs(trigger):  # mixed-in English is its subject
        return _STRANGE_WORD * sum(map(str.istitle, unknown))
    if 2 * len(unknown) > len(latin):
        return _RULED_OUT
    return sum(_RULED_OUT if word.istitle() else _STRANGE_WORD for word in unknown)


@lru_cache(RECENT_TEXTS)
def _is_known(word: str, vocabulary: Vocabulary) -> bool:
    return all(map(vocabulary.knows, plain_spelling(word.lower()).split()))


@lru_cache(RECENT_TEXTS)
def _identifies(text: str, vocabulary: Vocabulary) -> bool:
    if _HANDLE_OR_CODE.search(text):
        return True
    if text.isascii():
        return _INTRODUCTION.search(text) is not None
    folded = fold(text)
    return bool(_CHINESE_NAME.search(folded)) or not all(
        map(vocabulary.knows, _NICKNAME_SLOT.findall(folded))
    )
