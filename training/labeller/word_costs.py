"""Works out how specific each word is, from how widely it is used."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from insight_core.base.text import bigrams, chinese_runs, fold_chat, words
from insight_core.style.local.vocabulary import SUBJECT_BIGRAM, UNKNOWN_WORD, Vocabulary, plain_spelling
from training.labeller.corpora import Line
from training.labeller.phrases import Phrasebook

_MID_SENTENCE_WORD = re.compile(r"(?<=[a-z,] )[A-Za-z][a-z]+\b")
_SMALL_TALK, _ORDINARY, _UNCOMMON, _TOPICAL = 0.06, 0.15, 0.35, 0.7


def learn_vocabulary(
    *,
    gitter: Sequence[Line],
    irc: Sequence[Line],
    cped: Sequence[Line],
    weibo: Sequence[Line],
    book: Phrasebook,
) -> Vocabulary:
    return Vocabulary.of(_english_costs(gitter, irc, book) | _chinese_costs(cped, weibo, book))


def _english_costs(gitter: Sequence[Line], irc: Sequence[Line], book: Phrasebook) -> dict[str, float]:
    rooms: dict[str, set[str]] = defaultdict(set)
    uses: Counter[str] = Counter()
    shop_uses: Counter[str] = Counter()
    for line in gitter:
        used = _words(line.text)
        if len(used) <= 15:
            uses.update(used)
            shop_uses.update(word for word in used if (used - {word}) & book.shop_words or "`" in line.text)
        for word in used:
            rooms[word].add(line.group)
    # Needing a second, unrelated community keeps out one site's own words, and other languages.
    irc_uses = Counter(word for line in irc for word in _words(line.text))
    excluded = _proper_nouns([*gitter, *irc]) | book.shop_words

    costs = dict.fromkeys(book.shop_words, UNKNOWN_WORD)
    for word, where in rooms.items():
        if len(where) < 8 or irc_uses[word] < 2 or word in excluded or any(map(str.isdigit, word)):
            continue
        shop_share = (shop_uses[word] + 1) / (uses[word] + 3)
        if shop_share > 0.42 and len(where) < 150:
            costs[word] = _TOPICAL
        elif len(where) >= 100:
            costs[word] = _ORDINARY if shop_share > 0.3 else _SMALL_TALK
        else:
            costs[word] = _ORDINARY if len(where) >= 25 and shop_share < 0.25 else _UNCOMMON
    for text in (*book.acts, *book.everyday_words):
        costs |= dict.fromkeys(_words(text) - book.shop_words, _SMALL_TALK)
    return costs


def _proper_nouns(lines: Iterable[Line]) -> set[str]:
    spellings = Counter(word for line in lines for word in _MID_SENTENCE_WORD.findall(line.text))
    return {
        word.lower()
        for word, count in spellings.items()
        if word.istitle() and count >= 2 and count > 0.4 * spellings[word.lower()]
    }


def _chinese_costs(cped: Sequence[Line], weibo: Sequence[Line], book: Phrasebook) -> dict[str, float]:
    """Cost per character, for single characters and for the bigrams that they stand in."""
    dialogues: dict[str, set[str]] = defaultdict(set)
    for line in cped:
        for gram in _grams(line.text):
            dialogues[gram].add(line.group)
    on_weibo = Counter(gram for line in weibo for gram in _grams(line.text))
    cast = {gram for line in cped for gram in _grams(line.speaker) if len(gram) == 2}

    costs = {}
    for gram, where in dialogues.items():
        spread = len(where)
        if len(gram) == 1:
            costs[gram] = 0.07 if spread >= 200 else 0.16 if spread >= 40 else 0.3 if spread >= 8 else 0.5
        elif gram not in cast and spread >= 2:
            # A series repeats its own names and places, so wide use there needs Weibo to confirm it.
            if on_weibo[gram]:
                costs[gram] = 0.04 if spread >= 5 else 0.07
            elif spread >= 3:
                costs[gram] = 0.1
    # These Weibo threads are all about phones: what they say often and TV never does is a brand or a part.
    for gram, count in on_weibo.items():
        if len(gram) == 2 and count >= 30 and count >= 25 * len(dialogues[gram]):
            costs[gram] = SUBJECT_BIGRAM
    for text in (*book.acts, *book.everyday_words):
        costs |= {gram: 0.04 for gram in _grams(text) if len(gram) == 2 or gram == text}
    return costs


def _words(text: str) -> set[str]:
    return set(words(plain_spelling(fold_chat(text))))


def _grams(text: str) -> set[str]:
    return {gram for run in chinese_runs(text) for gram in (*run, *bigrams(run))}
