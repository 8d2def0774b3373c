"""From a sample of a group's chat to its voice."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from math import log

from insight_core.style.voice.card import with_card
from insight_core.style.voice.documents import Voice
from insight_core.style.voice.habits import Habits
from insight_core.style.voice.sample import FEWEST_PEOPLE, Turn
from insight_core.style.voice.script import is_chinese
from insight_core.style.voice.traits import Habit, Trait, line_traits

_NAMED_HABITS = (Habit.PARTICLES, Habit.LAUGHTER, Habit.EMOJI, Habit.ADDRESS)
_MOST_FORMS = 3
_NOTABLE_FORM = 0.12  # of its habit's uses
_LENGTH_STEP = 1.2
_CHINESE_GROUP = 0.3  # of the lines


def learn_voice(sample: Sequence[Turn], phrases: Mapping[str, int], may_tell: Callable[[str], bool]) -> Voice:
    """`phrases` holds each one's uses in the sample."""
    uses = _uses_by_member(sample)
    counts = {trait: shared_count(each) for trait, each in uses.items()}
    habits = Habits.from_counts(counts)
    if not habits.lines:
        return Voice()
    shared = sorted(
        (trait for trait in uses if trait.habit in _NAMED_HABITS and len(uses[trait]) >= FEWEST_PEOPLE),
        key=lambda trait: (-counts[trait], trait),
    )
    forms: dict[Habit, list[str]] = {}
    for trait in shared:
        is_notable = trait.form and counts[trait] >= _NOTABLE_FORM * counts[Trait(trait.habit)]
        if is_notable and len(forms.get(trait.habit, ())) < _MOST_FORMS and may_tell(str(trait.form)):
            forms.setdefault(trait.habit, []).append(str(trait.form))
    lines = [line for turn in sample for line in turn.lines]
    return with_card(
        Voice(
            habits=habits,
            chinese=sum(map(is_chinese, lines)) >= _CHINESE_GROUP * len(lines),
            forms=forms,
            phrases={phrase: round(count / len(lines), 3) for phrase, count in phrases.items()},
        )
    )


def shared_count(by_member: Sequence[int]) -> int:
    """Whoever does a thing most counts as much as the runner-up. So one member's own habit counts nothing."""
    *others, _ = sorted(by_member)
    return sum(others) + max(others, default=0)


def _uses_by_member(sample: Sequence[Turn]) -> dict[Trait, list[int]]:
    shown = defaultdict[str, list[Trait]](list)
    for turn in sample:
        traits = shown[turn.user_id]
        traits.append(Trait(Habit.BUBBLES, len(turn.lines)))
        for line in turn.lines:
            traits += line_traits(line)
    uses = defaultdict[Trait, list[int]](list)
    for traits in shown.values():
        for trait, count in Counter(map(_coarse, traits)).items():
            uses[trait].append(count)
    return uses


@lru_cache(1024)
def _coarse(trait: Trait) -> Trait:
    """Two members seldom write long lines of exactly one length, yet they share the habit."""
    if trait.habit is not Habit.LENGTH:
        return trait
    return Trait(Habit.LENGTH, round(_LENGTH_STEP ** round(log(int(trait.form), _LENGTH_STEP))))
