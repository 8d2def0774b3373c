"""Training cases for the dialogue-act model: CPED's labels, the phrasebook and weakly labelled chat."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from insight_core.base.text import chinese_runs
from insight_core.style.local.acts import HOSTILE_ACTS, Act, act_features
from insight_core.style.local.utterance import Utterance
from training.labeller.corpora import Line
from training.regression import Case

_LONGEST_CHAT = 80
_MOST_REPEATS = 3
_PHRASE_VARIANTS = 8
_ENDINGS = ("!", "!!", ".", "...", " :)")
_CHINESE_ENDINGS = ("!", "。", "~", "啊", "呀", "[表情]")


def labelled_cases(lines: Iterable[Line], rng: random.Random) -> Iterator[Case]:
    for line in lines:
        if line.act is not None:
            # Subtitles carry no punctuation. Chat often does.
            text = line.text.replace(" ", ",") if rng.random() < 0.5 else line.text
            yield _case(text, line.act, 1.0 if line.act in (Act.STATEMENT, Act.QUESTION) else 2.0)


def chat_cases(lines: Iterable[Line], phrases: Mapping[str, Act], rng: random.Random) -> Iterator[Case]:
    """Label real chat by its question mark or its opening phrase, so that the model meets both in context."""
    openers = {phrase: act for phrase, act in phrases.items() if act not in HOSTILE_ACTS}
    seen: Counter[str] = Counter()
    for line in lines:
        utterance = Utterance.of(line.text)
        text = utterance.folded
        seen[text] += 1
        if not 0 < len(text) <= _LONGEST_CHAT or seen[text] > _MOST_REPEATS:
            continue
        acts = [openers[clause] for clause in utterance.clauses if clause in openers]
        if text.endswith("?") and text not in openers:
            if rng.random() < 0.3:
                yield _case(text if rng.random() < 0.7 else text.rstrip("?"), Act.QUESTION, 0.5)
        elif acts:
            # "ok, thanks" is thanks.
            yield _case(text, Act.THANKS if Act.THANKS in acts else acts[0], 0.7)
        elif rng.random() < 0.2 and not _touches_a_phrase(text, openers):
            yield _case(text, Act.STATEMENT, 0.4)


def phrase_cases(phrases: Mapping[str, Act], rng: random.Random) -> Iterator[Case]:
    """Show each phrase alone, with different endings, and before a plain statement."""
    statements = [phrase for phrase, act in phrases.items() if act is Act.STATEMENT]
    chinese_tails = [f",{tail}" for tail in statements if chinese_runs(tail)]
    english_tails = [f", {tail}" for tail in statements if tail.isascii()]
    for phrase, act in phrases.items():
        endings, tails = (
            (_CHINESE_ENDINGS, chinese_tails) if chinese_runs(phrase) else (_ENDINGS, english_tails)
        )
        yield _case(phrase, act, 3.0)
        for _ in range(_PHRASE_VARIANTS):
            yield _case(phrase + rng.choice(endings if rng.random() < 0.5 else tails), act, 0.7)


def _touches_a_phrase(text: str, phrases: Mapping[str, Act]) -> bool:
    """Whether the line opens with a phrase or ends in a laugh, and so may be no plain statement."""
    words = text.split()
    openings = [" ".join(words[:size]) if text.isascii() else text[: size + 1] for size in (1, 2, 3)]
    return (
        "?" in text or any(opening in phrases for opening in openings) or phrases.get(words[-1]) is Act.JOKE
    )


def _case(text: str, act: Act, weight: float) -> Case:
    return Case(act_features(Utterance.of(text)), list(Act).index(act), weight)
