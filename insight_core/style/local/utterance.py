"""One side of a pair, read once for all the models."""

import re
from dataclasses import dataclass
from functools import lru_cache

from insight_core.base.text import PLACEHOLDER, RECENT_TEXTS, fold

EMOTICON = (
    r":[a-z_+-][a-z0-9_+-]{1,30}:|(?<![a-z0-9])(?:[:;=]-?[)(dpo/](?![a-z0-9])|<3|\^_*\^)"
    r"|\[(?:doge|[\u3400-\u9fff]\w{0,3})\]"
)
_TOKEN = re.compile(rf"{EMOTICON}|[a-z]+(?:'[a-z]+)?|\d+|\S")
_CLAUSE_END = re.compile(r"[,.!。~]+ ?|(?<=[\u3400-\u9fff]) | (?=[:;]\S)")
_STRETCHED = re.compile(r"(.)\1\1\1+")
_QUESTION = re.compile(
    r"\?|[吗么呢嘛]\W*$|^(?:why|how|what|where|who|anyone|(?:do|did|are|can|have) (?:you|u))\b"
    r"|怎么|咋|多少|(.)[不没]\1|有人|没有?[呀啊]?$|(?:什么|[啥哪谁])(?![都也])|几[点个天]"
)


@lru_cache(RECENT_TEXTS)
def fold_chat(text: str) -> str:
    """Fold the text, drop its media, and cut "哈哈哈哈哈" down to three."""
    folded = fold(PLACEHOLDER.sub(" ", text)).replace("’", "'")
    return _STRETCHED.sub(lambda stretch: stretch[1] * 3, folded).strip()


@dataclass(frozen=True, slots=True)
class Utterance:
    folded: str
    tokens: list[str]  # Latin words, numbers, emoticons and single other characters

    @staticmethod
    @lru_cache(RECENT_TEXTS)
    def of(text: str) -> Utterance:
        folded = fold_chat(text)
        return Utterance(folded, _TOKEN.findall(folded))

    @property
    def word_count(self) -> int:
        return sum(token[0].isalpha() for token in self.tokens)

    @property
    def clauses(self) -> list[str]:
        return [clause for clause in _CLAUSE_END.split(self.folded) if clause]

    @property
    def asks(self) -> bool:
        return _asks(self.folded)


@lru_cache(RECENT_TEXTS)
def _asks(folded: str) -> bool:
    return _QUESTION.search(folded) is not None
