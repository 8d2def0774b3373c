"""Whether a new statement says the same thing as an earlier one."""

import re
from collections.abc import Collection

from insight_core.base.text import chinese_runs, fold, terms, words

_NEGATION = re.compile(
    r"[不没未无]|(?<![特分告])别(?![人的])|\b(?:not|no|never|nor|quit|stopped|anymore)\b|n['’]t\b"
)
_NUMBER = re.compile(r"\d+(?:\.\d+)?|[零二两三四五六七八九十百千万]+")
# Words that can come and go without changing what is claimed.
_FILLERS = {
    *"的地得了着过啊呀啦吧嘛呢哦哈很太真好挺超特别非常也都就还又是在有个点儿说",
    *words("a an the is are am was were be really very so just still also too do does did to of"),
}


def restates(new: str, old: str, min_overlap: float) -> bool:
    """It shares enough terms, and neither negates the other nor puts another value in a value's place."""
    new, old = fold(new), fold(old)
    new_terms, old_terms = set(terms(new)), set(terms(old))
    if len(new_terms & old_terms) < min_overlap * min(len(new_terms), len(old_terms)) or not new_terms:
        return new == old
    negates = len(_NEGATION.findall(new)) != len(_NEGATION.findall(old))
    return not (
        negates or _swaps(_NUMBER.findall(new), _NUMBER.findall(old)) or _swaps(_claims(new), _claims(old))
    )


def _claims(folded: str) -> set[str]:
    """An apostrophe splits a word, so that "he's" adds to "he" and does not replace it."""
    return {*words(folded.replace("'", " ")), *"".join(chinese_runs(folded))} - _FILLERS


def _swaps(first: Collection[str], second: Collection[str]) -> bool:
    """Each has something that the other lacks: "likes cats" against "likes dogs"."""
    return bool(set(first) - set(second)) and bool(set(second) - set(first))
