"""The model-written phrases and word lists that sit beside this module."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from insight_core.style.local.acts import Act


@dataclass(frozen=True, slots=True)
class Phrasebook:
    acts: dict[str, Act] = field(default_factory=dict)
    everyday_words: set[str] = field(default_factory=set)
    shop_words: set[str] = field(default_factory=set)


def read_phrasebook() -> Phrasebook:
    book = Phrasebook()
    for path in sorted(Path(__file__).parent.glob("phrases.*.toml")):
        document = tomllib.loads(path.read_text(encoding="utf-8"))
        book.everyday_words.update(document["everyday_words"].split())
        book.shop_words.update(document.get("shop_words", "").split())
        for act, phrases in document["acts"].items():
            book.acts.update((phrase.strip(), Act(act)) for phrase in phrases.split("|"))
    return book
