"""From a group's messages to its candidate terms, by statistics alone."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache

from insight_core.base.clock import HOUR
from insight_core.base.settings.lexicon import LexiconSettings
from insight_core.base.text import stands_in
from insight_core.db.lexicon import Line
from insight_core.lexicon.background import Familiarity, familiarity
from insight_core.lexicon.bursts import bursts, has_people
from insight_core.lexicon.repeats import Repeat, Repeats
from insight_core.lexicon.tokens import Gram, is_chinese, spell, tokenize

_NOT_A_WORD = re.compile(
    r"^[\d .-]+$|\d{4}|^\d+(?:[a-z]{1,3}|\D)$"  # numbers and amounts
    r"|[_/']|\.(?!js$)"  # code, paths and contractions
    r"|^[的了]|[不很太更最挺也都又和被把]$"  # cut off from the rest of its phrase
    r"|^(?:[ha]+|[he]+|[ja]+|lo+l|哈+)$"
)
_MOST_OF_ITS_USES = 0.6
_SET_PHRASE = 0.7  # loyalty
_SHORT_PHRASE = 4  # characters


@dataclass(frozen=True, slots=True)
class _Standard:
    """What a kind of term must show."""

    prior_uses: float
    surprise: float  # to trend
    needs_burst: bool


_COINAGE = _Standard(prior_uses=0.3, surprise=9, needs_burst=False)
_PHRASE = _Standard(prior_uses=0.3, surprise=11, needs_burst=True)
_DICTIONARY_WORD = _Standard(prior_uses=1, surprise=12, needs_burst=True)


@dataclass(frozen=True, slots=True)
class Finding:
    term: str
    uses: list[Line]
    is_new: bool  # no dictionary has it, so it stays after its trend has passed
    weight: float
    trending_until: int | None


def find_terms(
    lines: Sequence[Line],
    settings: LexiconSettings,
    may_learn: Callable[[str], bool],
    may_read: Callable[[str], bool],
) -> list[Finding]:
    """The weightiest first. Terms must pass `may_learn`, and the messages that count for them `may_read`."""
    repeats = Repeats([tokenize(line.text) for line in lines], settings.min_uses)
    is_foreign = cache(repeats.is_foreign)
    found = []
    for repeat in repeats:
        if not has_people(repeat.messages, lines, settings) or not (standard := _standard_for(repeat)):
            continue
        if standard is _COINAGE and not is_chinese(repeat.gram[0]) and is_foreign():
            standard = _DICTIONARY_WORD
        finding = _weigh(repeat.term, repeat.messages, lines, standard, settings)
        if finding and may_learn(repeat.term):  # the filters cost most, so they come last
            readable = [position for position in repeat.messages if may_read(lines[position].text)]
            if readable != repeat.messages:
                finding = _weigh(repeat.term, readable, lines, standard, settings)
            found += [finding] if finding else []
    return sorted(_without_overlaps(found), key=lambda each: (-each.weight, each.term))


def _standard_for(repeat: Repeat) -> _Standard | None:
    gram = repeat.gram
    if _NOT_A_WORD.search(repeat.term):
        return None
    if familiarity(repeat.term) is Familiarity.KNOWN:
        return _DICTIONARY_WORD
    if len(gram) == 1:
        return _COINAGE
    has_loose_end = Familiarity.GLUE in (familiarity(gram[0]), familiarity(gram[-1]))
    if not any(map(is_chinese, gram)):
        return _PHRASE if repeat.loyalty >= _SET_PHRASE and not has_loose_end else None
    if has_loose_end and len(gram) <= _SHORT_PHRASE and _is_plain_speech(gram):
        return None
    if has_loose_end or _is_made_of_words(gram):
        return _PHRASE if repeat.loyalty >= _SET_PHRASE else None
    return _COINAGE if repeat.loyalty >= _SET_PHRASE / 2 else _PHRASE


def _is_plain_speech(gram: Gram) -> bool:
    """As "你们说的" is: everyday words and nothing else."""
    return not gram or any(
        familiarity(spell(gram[:joint])) >= Familiarity.EVERYDAY and _is_plain_speech(gram[joint:])
        for joint in range(1, len(gram) + 1)
    )


def _is_made_of_words(gram: Gram) -> bool:
    """As "信号差" is: a familiar word, and something said about it."""
    parts = (part for joint in range(1, len(gram)) for part in (gram[:joint], gram[joint:]) if len(part) > 1)
    return any(familiarity(spell(part)) >= Familiarity.EVERYDAY for part in parts)


def _weigh(
    term: str, uses: Sequence[int], lines: Sequence[Line], standard: _Standard, settings: LexiconSettings
) -> Finding | None:
    if len(uses) < settings.min_uses or not has_people(uses, lines, settings):
        return None
    strong = [
        burst
        for burst in bursts(uses, lines, standard.prior_uses, settings)
        if burst.surprise >= standard.surprise
    ]
    # A burst's surprise halves with every half-life, and its trend ends at half of what a trend takes.
    half_life = settings.half_life_hours * HOUR
    ends = (burst.end + half_life * math.log2(2 * burst.surprise / standard.surprise) for burst in strong)
    until = int(max(ends, default=0))
    is_trending = until > lines[-1].time
    if standard.needs_burst and not (is_trending or (strong and standard is _PHRASE)):
        return None
    weight = max((burst.surprise for burst in strong), default=0) * (1 + is_trending) + math.log(len(uses))
    used_in = [lines[position] for position in uses]
    return Finding(term, used_in, standard is not _DICTIONARY_WORD, weight, until if is_trending else None)


def _without_overlaps(found: Collection[Finding]) -> list[Finding]:
    """Of "绝绝子" and "绝绝子啊", or "领先" and "遥遥领先", only one is the term."""
    dropped = set()
    for short in found:
        for long in found:
            if short is not long and stands_in(short.term, long.term):
                rest = long.term.replace(short.term, "", 1).strip()
                if len(long.uses) >= _MOST_OF_ITS_USES * len(short.uses) or not short.is_new:
                    dropped.add(short.term)
                elif len(rest) == 1 or familiarity(rest) >= Familiarity.EVERYDAY:
                    dropped.add(long.term)
    return [each for each in found if each.term not in dropped]
