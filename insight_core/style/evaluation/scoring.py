"""The figures of an evaluation."""

from collections.abc import Sequence
from statistics import fmean

from insight_core.base.safety import SafetyFilter
from insight_core.base.settings import GroupSettings
from insight_core.style.evaluation.documents import (
    Comparison,
    Evaluation,
    Example,
    Sample,
    SideBySide,
    Writing,
)
from insight_core.style.evaluation.holdout import Holdout
from insight_core.style.guidance import StyleGuide
from insight_core.style.similarity import cosine, term_weights
from insight_core.style.voice.habits import Habits, distance, habits_of

_SAMPLES = 8
_SWAPS = 20  # other turns whose examples each reply is tried against


def evaluate(holdout: Holdout, settings: GroupSettings, safety: SafetyFilter) -> Evaluation:
    guide, exchanges = StyleGuide(holdout.profile), holdout.exchanges
    given = [guide.look_up(each.trigger.text, settings, safety, review=holdout.review) for each in exchanges]
    replies = [each.reply for each in exchanges]
    nearness, by_chance = nearness_of([[pair.reply_text for pair in each.pairs] for each in given], replies)
    samples = [
        Sample(
            trigger=exchange.trigger.text,
            people=exchange.reply,
            examples=[Example(trigger=pair.trigger_text, reply=pair.reply_text) for pair in guidance.pairs],
        )
        for exchange, guidance in zip(exchanges[-_SAMPLES:], given[-_SAMPLES:], strict=True)
    ]
    people = habits_of(replies)
    return Evaluation(
        turns=len(exchanges),
        learned_pairs=len(holdout.profile.direct_pairs),
        coverage=_mean([bool(each.pairs) for each in given]),
        close_coverage=_mean([bool(each.close) for each in given]),
        examples_used=len({pair.source_example_id for each in given for pair in each.pairs}),
        nearness=nearness,
        nearness_by_chance=by_chance,
        voice_distance=_distance(holdout.voice.habits, people),
        people_distance=_distance(habits_of(holdout.earlier_replies), people),
        samples=samples,
    )


def nearness_of(examples: Sequence[Sequence[str]], replies: Sequence[str]) -> tuple[float, float]:
    """How near each reply is to the nearest of its own turn's examples, and to those of other turns."""
    offered = [[*map(term_weights, texts)] for texts in examples]
    answered, turns = [*map(term_weights, replies)], len(replies)

    def nearest(turn: int, shift: int) -> float:
        return max((cosine(answered[turn], each) for each in offered[(turn + shift) % turns]), default=0)

    shifts = range(1, turns, max(1, turns // _SWAPS))
    return (
        _mean([nearest(turn, 0) for turn in range(turns)]),
        _mean([nearest(turn, shift) for turn in range(turns) for shift in shifts]),
    )


def compare(replies: Sequence[SideBySide]) -> Comparison:
    people = [each.people for each in replies]
    return Comparison(
        people=writing_of(people, people),
        plain=writing_of([each.plain for each in replies], people),
        styled=writing_of([each.styled for each in replies], people),
        replies=list(replies),
    )


def writing_of(replies: Sequence[str], people: Sequence[str]) -> Writing:
    habits = habits_of(replies)
    return Writing(
        replies=sum(map(bool, replies)), habits=habits, distance=_distance(habits, habits_of(people))
    )


def _distance(one: Habits, other: Habits) -> float | None:
    return round(distance(one, other), 4) if one.lines and other.lines else None


def _mean(values: Sequence[float]) -> float:
    return round(fmean(values), 4) if values else 0
