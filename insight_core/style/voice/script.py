"""Simplified and Traditional Chinese."""

import re
from enum import StrEnum
from functools import cache

import opencc

from insight_core.base.text import chinese_runs, fold

_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa]{2}")  # one alone is an ornament, as in "我の天"
_COMMON_CHARACTERS = "".join(map(chr, range(0x4E00, 0x9FA6)))


class Script(StrEnum):
    SIMPLIFIED = "simplified"
    TRADITIONAL = "traditional"


def is_chinese(line: str) -> bool:
    return bool(chinese_runs(line)) and not _KANA.search(line)


def script_of(line: str) -> Script | None:
    """None if the line would be spelt alike in both, or is not Chinese."""
    if line.isascii() or _KANA.search(line):
        return None
    simplified, traditional = _telling_characters()
    lead = len(traditional.intersection(line)) - len(simplified.intersection(line))
    return None if not lead else Script.TRADITIONAL if lead > 0 else Script.SIMPLIFIED


def in_script(text: str, script: Script) -> str:
    """Respell it, word for word. Japanese stays as it is, and so does text that is plainly in `script`."""
    if text.isascii() or _KANA.search(text):
        return text
    simplified, traditional = _telling_characters()
    if script is Script.SIMPLIFIED:
        return text if traditional.isdisjoint(text) else str(_converter("t2s").convert(text))
    if simplified.isdisjoint(text) and not traditional.isdisjoint(text):
        return text
    return str(_converter("s2tw").convert(text)).replace("臺", "台")  # only officials write the former


@cache
def _converter(direction: str) -> opencc.OpenCC:
    return opencc.OpenCC(direction)


@cache
def _telling_characters() -> tuple[frozenset[str], frozenset[str]]:
    """Those in only one side's character set. So 台 and 里, which both sides write, tell nothing."""
    mainland, taiwan = (
        frozenset(_COMMON_CHARACTERS.encode(charset, "ignore").decode(charset))
        for charset in ("gb2312", "big5")
    )
    rare_or_traditional = taiwan - mainland
    return mainland - taiwan, rare_or_traditional.difference(fold(" ".join(rare_or_traditional)))
