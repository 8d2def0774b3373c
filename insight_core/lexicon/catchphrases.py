"""The phrases that set a group's manner apart from chat in general.

What a group talks about is part of a sentence. How it talks, as "泪目" or "有一说一", also stands alone.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from insight_core.base.text import CHINESE, bigrams, chinese_runs, fold, stands_in, words
from insight_core.db.lexicon import Gloss
from insight_core.lexicon.background import Familiarity, familiarity
from insight_core.lexicon.word_filter import WordFilter
from insight_core.models.terms import Kind
from insight_core.style.voice.learning import shared_count
from insight_core.style.voice.sample import FEWEST_PEOPLE, Turn
from insight_core.style.voice.traits import Habit, line_traits

_MOST_PHRASES = 5
_ALONE = 0.25  # of its uses
_BEYOND_AN_ECHO = 20  # messages from its first use to its last
_CLAUSE = re.compile(
    rf"(?:^|(?<=[，。！？,!?…～~ ]))[{CHINESE}]{{2,8}}(?=$|[，。！？,.!?…～~ ])"
    r"|(?:^|(?<=[，。！？…～])|(?<=[,.!?] ))[A-Za-z]{2,12}(?: [a-z]{1,12}){0,2}"
    r"(?=$|[，。！？…～~]|[,.!?](?: |$))"
)
_NICKNAME = re.compile(r"^[老小阿].|[^太真好很](?:[哥姐叔姨爷总董导佬神酱桑君兄妹弟]|老师|老板|同学|大大)")


def find_catchphrases(
    sample: Sequence[Turn], glosses: Mapping[str, Gloss], word_filter: WordFilter, from_bots: Iterable[str]
) -> dict[str, int]:
    """Each one's uses, the commonest first. What bots wrote is left out: a game's commands are no manner."""
    alone = defaultdict[str, list[str]](list)
    for turn in sample:
        for clause in _CLAUSE.findall("\n".join(turn.lines).replace("\n", "。")):
            alone[clause.lower()].append(turn.user_id)
    most_uses = {phrase: len(by) / _ALONE for phrase, by in alone.items() if len(set(by)) >= FEWEST_PEOPLE}
    most_uses |= {term: float("inf") for term, gloss in glosses.items() if gloss.kind is Kind.SLANG}
    prompts = "\n".join(from_bots).lower()
    candidates = [each for each in most_uses if each not in prompts and _is_distinctive(fold(each), glosses)]
    said = [(turn, "\n".join(turn.lines).lower()) for turn in sample] if candidates else []
    counted = {}
    for phrase in candidates:
        uses = [turn for turn, text in said if stands_in(phrase, text)]
        if len(uses) <= most_uses[phrase] and _is_shared(uses) and _is_harmless(fold(phrase), word_filter):
            uses = [turn for turn in uses if all(map(word_filter.may_read, turn.texts))]
            if _is_shared(uses):
                counted[phrase] = shared_count([*Counter(turn.user_id for turn in uses).values()])
    found: dict[str, int] = {}
    for phrase in sorted(counted, key=lambda each: (-counted[each], each)):
        if len(found) < _MOST_PHRASES and not any(each in phrase or phrase in each for each in found):
            found[phrase] = counted[phrase]
    return found


def _is_distinctive(term: str, glosses: Mapping[str, Gloss]) -> bool:
    """Laughter and forms of address have their own place in a voice."""
    if term in glosses and glosses[term].kind in (Kind.ORDINARY, Kind.TOPIC):
        return False
    if any(trait.habit in (Habit.LAUGHTER, Habit.ADDRESS, Habit.EMOJI) for trait in line_traits(term)):
        return False
    if term.isascii():  # a dictionary's words may be foreign to the group, but they are not its own
        return any(familiarity(word) is Familiarity.NEW for word in words(term))
    return familiarity(term) < Familiarity.EVERYDAY


def _is_shared(uses: Sequence[Turn]) -> bool:
    seqs = [turn.seq for turn in uses]
    return len({turn.user_id for turn in uses}) >= FEWEST_PEOPLE and max(seqs) - min(seqs) >= _BEYOND_AN_ECHO


def _is_harmless(term: str, word_filter: WordFilter) -> bool:
    """Members call each other by pieces of their names, and by names that no list holds."""
    pieces = [*words(term), *(pair for run in chinese_runs(term) for pair in bigrams(run))]
    telling = (each for each in pieces if familiarity(each) < Familiarity.GLUE)
    is_name = _NICKNAME.search(term) or any(map(word_filter.is_name, telling))
    return not is_name and word_filter.may_learn(term)
