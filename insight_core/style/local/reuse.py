"""Whether a pair could be shown to a model without passing on names, in-jokes or facts."""

import re

from insight_core.style.local.utterance import fold_chat
from insight_core.style.local.vocabulary import Vocabulary

_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙朱胡郭何林罗郑梁宋唐韩冯邓曹彭曾萧田董袁潘蒋蔡杜苏魏吕丁沈姚卢姜崔谭陆范贾"
)
_HANDLE_OR_CODE = re.compile(r"[@`{}\\]|=[=>]|\w\(\)|</?[a-z]+>|[a-z]_[a-z]+\b(?![_:])|[a-z]{3}\d{3}|~?/\w+/")
_CHINESE_NAME = re.compile(
    rf"[小老][{_SURNAMES}明红]|阿(?![姨里拉])[\u3400-\u9fff]|[{_SURNAMES}](?:哥|姐|总|叔|老师|同学|先生|经理|师傅)"
    r"|我叫|名叫"
)
_INTRODUCTION = re.compile(r"[Mm]y name|\b(?:[Ii]'?m|[Ii] am|[Hh]i|[Hh]ey|[Hh]ello|[Tt]hanks),? [A-Z][a-z]")
_MID_SENTENCE_CAPITAL = re.compile(r"[a-z,] [A-Z][a-z]{2}")
_QUANTITY = re.compile(r"[二三四五六七八九十百千]+[点号月块元岁楼]|(?:周|星期|礼拜)[一二三四五六日]")

_RULED_OUT = 3.0
_DETAIL = 0.5
_EASY_TRIGGER = 60  # characters; a longer one is ever less likely to be met again
_COST_PER_CHARACTER = 0.01


def reusability(trigger: str, reply: str, vocabulary: Vocabulary) -> float:
    """From 0 to 1, halving with each unit of specificity. The trigger's subject is free; its names are not."""
    cost = vocabulary.specificity(fold_chat(reply))
    cost += _COST_PER_CHARACTER * max(0, len(trigger) - _EASY_TRIGGER)
    if _identifies(reply) or _identifies(trigger):
        cost += _RULED_OUT
    if (_MID_SENTENCE_CAPITAL if reply.isascii() else _QUANTITY).search(reply):
        cost += _DETAIL
    return float(0.5**cost)


def _identifies(text: str) -> bool:
    names = _INTRODUCTION if text.isascii() else _CHINESE_NAME
    return bool(_HANDLE_OR_CODE.search(text) or names.search(text))
