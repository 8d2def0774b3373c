"""One side of a pair, read once for all the models."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from insight_core.base.text import CHINESE, RECENT_TEXTS, fold_chat, tokens

_CLAUSE_END = re.compile(rf"[,.!。~]+ ?|(?<=[{CHINESE}]) | (?=[:;]\S)")
_QUESTION = re.compile(
    r"\?|[吗么呢嘛]\W*$|^(?:why|how|what|where|who|anyone|(?:do|did|are|can|have) (?:you|u))\b"
    r"|怎么|咋|多少|(.)[不没]\1|有人|没有?[呀啊]?$|(?:什么|[啥哪谁])(?![都也])|几[点个天]"
)


def asks(folded: str) -> bool:
    return _QUESTION.search(folded) is not None


@dataclass(frozen=True)
class Utterance:
    folded: str
    tokens: list[str]

    @staticmethod
    @lru_cache(RECENT_TEXTS)
    def of(text: str) -> Utterance:
        folded = fold_chat(text)
        return Utterance(folded, tokens(folded))

    @property
    def word_count(self) -> int:
        return sum(token[0].isalpha() for token in self.tokens)

    @property
    def clauses(self) -> list[str]:
        return [clause for clause in _CLAUSE_END.split(self.folded) if clause]

    @cached_property
    def asks(self) -> bool:
        return asks(self.folded)
