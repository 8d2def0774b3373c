"""A voice in a few lines for a system message. Its figures are coarse, so that the text seldom changes."""

from collections.abc import Callable, Sequence
from math import ceil, log

from insight_core.base.templates import template
from insight_core.style.voice.documents import Voice
from insight_core.style.voice.script import Script, in_script
from insight_core.style.voice.traits import Ending, Habit

MOST_TOKENS = 200
RAREST = 1 / 60  # anything rarer is told as "almost never"

_ONE_IN = (1, 2, 3, 5, 8, 12, 20, 40)
_PHRASE_ONE_IN = (5, 12, 30, 100)
_LENGTHS = (3, 5, 8, 12, 16, 22, 30, 45, 70)
_ONE_SCRIPT = 0.8  # of the lines
_MOST_LINES = 0.6
_SELDOM = 0.1  # further bubbles a turn
_MANY_BUBBLES = 1.8


def with_card(voice: Voice) -> Voice:
    """While the card is too long, its rarest phrase is left out, and then the habits' rarer forms."""
    while most_tokens(card := _render(voice)) > MOST_TOKENS and (voice.phrases or voice.forms):
        if voice.phrases:
            voice = voice.model_copy(update={"phrases": dict([*voice.phrases.items()][:-1])})
        else:
            fewer = {habit: forms[:-1] for habit, forms in voice.forms.items() if forms[:-1]}
            voice = voice.model_copy(update={"forms": fewer})
    return voice.model_copy(update={"card": card})


def card_without(voice: Voice, is_forbidden: Callable[[str], object]) -> str:
    """For words that were forbidden after the voice was learned."""
    phrases = {phrase: share for phrase, share in voice.phrases.items() if not is_forbidden(phrase)}
    forms = {habit: [each for each in used if not is_forbidden(each)] for habit, used in voice.forms.items()}
    if (phrases, forms) == (voice.phrases, voice.forms):
        return voice.card
    return with_card(voice.model_copy(update={"phrases": phrases, "forms": forms})).card


def usual_script(voice: Voice) -> Script | None:
    """None if the group writes both, or no Chinese."""
    share = voice.habits.traditional
    if not (voice.chinese and voice.habits.lines) or 1 - _ONE_SCRIPT < share < _ONE_SCRIPT:
        return None
    return Script.TRADITIONAL if share >= _ONE_SCRIPT else Script.SIMPLIFIED


def usual_bubbles(voice: Voice) -> int:
    """How many a turn may have and still be ordinary."""
    return ceil(voice.habits.bubbles - _SELDOM)


def most_tokens(text: str) -> float:
    """More than a tokenizer with few Chinese words, such as Llama 3's, makes of a card."""
    return sum(0.4 if each.isascii() else 1.2 if each <= "\uffff" else 3 for each in text)


def _render(voice: Voice) -> str:
    habits = voice.habits
    usual = max(Ending, key=habits.endings.__getitem__)
    marks = (Ending.STOP, Ending.EXCLAMATION, Ending.TILDE, Ending.ELLIPSIS)
    shares = {
        Habit.PARTICLES: habits.particles,
        Habit.LAUGHTER: habits.laughter,
        Habit.EMOJI: habits.emoji,
        Habit.ADDRESS: habits.address,
        Habit.ENGLISH: habits.english,
    }
    rates = {mark: _one_in(habits.endings[mark]) for mark in marks} | {
        habit: _one_in(share) for habit, share in shares.items()
    }
    # Models do these unasked, so the card says when the group does not.
    tempting = (Ending.STOP, Ending.EXCLAMATION, Ending.TILDE, Habit.EMOJI, Habit.LAUGHTER)
    card = template(__package__, "card.zh.j2" if voice.chinese else "card.en.j2").render(
        script=usual_script(voice),
        length=_nearest(habits.length, _LENGTHS),
        bubbles=(usual_bubbles(voice) > 1) + (habits.bubbles >= _MANY_BUBBLES),
        ends_bare=usual is Ending.BARE and habits.endings[usual] >= _MOST_LINES,
        rates={name: rate for name, rate in rates.items() if rate},
        absent=[name for name in tempting if not rates[name]],
        forms={habit: sorted(forms) for habit, forms in voice.forms.items()},
        phrases=sorted(voice.phrases),
        phrase_rate=_nearest(1 / (sum(voice.phrases.values()) or RAREST), _PHRASE_ONE_IN),
    )
    is_traditional = voice.chinese and habits.traditional > 1 / 2
    return in_script(card.strip(), Script.TRADITIONAL) if is_traditional else card.strip()


def _one_in(share: float) -> int | None:
    return _nearest(1 / share, _ONE_IN) if share >= RAREST else None


def _nearest(value: float, steps: Sequence[int]) -> int:
    return min(steps, key=lambda step: abs(log(max(value, 1) / step)))
