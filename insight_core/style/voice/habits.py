"""The habits of a set of messages, and how far apart two such sets are."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from math import exp, log
from statistics import fmean
from typing import Self

from insight_core.base.materialized import Document
from insight_core.style.voice.script import Script
from insight_core.style.voice.traits import Ending, Habit, Trait, traits_of


class Habits(Document):
    """Each is a share of the lines, unless it says otherwise."""

    lines: int = 0
    length: float = 0  # characters a line: the geometric mean, which one pasted wall barely moves
    bubbles: float = 0  # lines a message
    traditional: float = 0  # of the lines whose script can be told
    endings: dict[Ending, float] = dict.fromkeys(Ending, 0)
    particles: float = 0
    laughter: float = 0
    emoji: float = 0
    address: float = 0
    english: float = 0

    @classmethod
    def from_counts(cls, counts: Mapping[Trait, int]) -> Self:
        forms: dict[Habit, Counter[str | int]] = {habit: Counter() for habit in Habit}
        for trait, count in counts.items():
            forms[trait.habit][trait.form] = count
        lengths, bubbles = forms[Habit.LENGTH], forms[Habit.BUBBLES]
        scripts, endings = forms[Habit.SCRIPT], forms[Habit.ENDING]
        if not (lines := endings.total()):
            return cls()
        return cls(
            lines=lines,
            length=round(exp(_ratio(sum(log(int(n)) * lengths[n] for n in lengths), lengths.total())), 1),
            bubbles=_ratio(sum(int(n) * bubbles[n] for n in bubbles), bubbles.total()),
            traditional=_ratio(scripts[Script.TRADITIONAL], scripts.total()),
            endings={ending: _ratio(endings[ending], lines) for ending in Ending},
            particles=_ratio(forms[Habit.PARTICLES][""], lines),
            laughter=_ratio(forms[Habit.LAUGHTER][""], lines),
            emoji=_ratio(forms[Habit.EMOJI][""], lines),
            address=_ratio(forms[Habit.ADDRESS][""], lines),
            english=_ratio(forms[Habit.ENGLISH][""], lines),
        )


def habits_of(messages: Iterable[str]) -> Habits:
    """A line break parts a message's bubbles. Media, links and @names do not count."""
    return Habits.from_counts(Counter(chain.from_iterable(map(traits_of, messages))))


def gaps(one: Habits, other: Habits) -> dict[Habit, float]:
    """Each from 0 to 1: the smaller size's shortfall, or the share of lines that would have to change."""
    return {
        Habit.LENGTH: _shortfall(one.length, other.length),
        Habit.BUBBLES: _shortfall(one.bubbles, other.bubbles),
        Habit.SCRIPT: abs(one.traditional - other.traditional),
        Habit.ENDING: sum(abs(one.endings[each] - other.endings[each]) for each in Ending) / 2,
        Habit.PARTICLES: abs(one.particles - other.particles),
        Habit.LAUGHTER: abs(one.laughter - other.laughter),
        Habit.EMOJI: abs(one.emoji - other.emoji),
        Habit.ADDRESS: abs(one.address - other.address),
        Habit.ENGLISH: abs(one.english - other.english),
    }


def distance(one: Habits, other: Habits) -> float:
    """The plain mean of the nine gaps. Published figures rest on it, so it has nothing to tune."""
    return fmean(gaps(one, other).values())


def _shortfall(one: float, other: float) -> float:
    return abs(one - other) / max(one, other) if one or other else 0


def _ratio(part: float, whole: int) -> float:
    return round(part / whole, 3) if whole else 0
