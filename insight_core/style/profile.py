"""From a group's examples to its profile."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from insight_core.base.settings.learning import ProfileSettings
from insight_core.models.labels import HOSTILE_ACTIONS, SURE
from insight_core.models.pairs import Example, PairKind
from insight_core.style.direct import direct_triggers
from insight_core.style.documents import (
    BehaviorPattern,
    ContinuationPattern,
    DirectPair,
    ExampleLabel,
    ExampleRow,
    Profile,
)
from insight_core.style.variety import by_variety

_KEPT_PER_PATTERN = 8


def example_id(group_id: str, reply_seq: int) -> str:
    return f"{group_id}:{reply_seq}"


def reply_seq_of(group_id: str, example: str) -> int | None:
    """None if that is not the id of one of this group's examples."""
    parts = re.fullmatch(rf"{re.escape(group_id)}:([0-9]{{1,18}})", example)
    return int(parts.group(1)) if parts else None


def example_row(bot_id: str, group_id: str, example: Example) -> ExampleRow:
    source, manner, labeller = example.source, example.manner, example.labeller
    return ExampleRow(
        example_id=example_id(group_id, source.reply_seq),
        created_at=source.time,
        bot_id=bot_id,
        group_id=group_id,
        pair_kind=source.kind,
        pair_relation="quoted" if source.quoted else "inferred",
        trigger_text=source.trigger_text,
        reply_text=source.reply_text,
        trigger_user_id=source.trigger_user_id,
        reply_user_id=source.reply_user_id,
        trigger_message_id=source.trigger_id,
        reply_message_id=source.reply_id,
        label=ExampleLabel(
            action=manner.action,
            relation=manner.relation,
            form=manner.form,
            intensity=manner.intensity,
            labeller=labeller.name,
            model=labeller.model,
            prompt_hash=labeller.prompt_hash,
            certainty=example.certainty,
        ),
    )


def build_profile(
    bot_id: str, group_id: str, examples: Sequence[ExampleRow], settings: ProfileSettings
) -> Profile:
    """`examples` come oldest first."""
    to_our_bot = [row for row in examples if row.pair_kind is PairKind.SELF_REFLECTION]
    human = balance_authors(
        [row for row in examples if row.pair_kind is not PairKind.SELF_REFLECTION], settings
    )
    conversations = [row for row in human if row.pair_kind is PairKind.CONVERSATION]
    # A habit names no action, so hostile cases must not be what makes it one.
    continuations = [row for row in human if row.pair_kind is PairKind.CONTINUATION and not _is_hostile(row)]
    by_behavior = _cases(
        conversations, lambda label: (label.action, label.relation, label.form, label.intensity)
    )
    by_habit = _cases(continuations, lambda label: (label.relation, label.form, label.intensity))
    return Profile(
        bot_id=bot_id,
        group_id=group_id,
        updated_at=max((row.created_at for row in examples), default=0),
        sample_count=len(human),
        action_counts=_counts(row.label.action for row in human),
        relation_counts=_counts(row.label.relation for row in human),
        form_counts=_counts(row.label.form for row in human),
        intensity_counts=_counts(row.label.intensity for row in human),
        self_reflection_counts=_counts(row.label.action for row in to_our_bot),
        direct_pairs=_direct_pairs(examples, settings),
        behavior_patterns=[_behavior(cases, settings) for cases in by_behavior],
        continuation_patterns=[
            ContinuationPattern(**_pattern(cases, settings), speaker_ids=_authors(cases))
            for cases in by_habit
        ],
        direct_triggers=direct_triggers(conversations, settings),
    )


def balance_authors(
    rows: Sequence[ExampleRow], settings: ProfileSettings, limit: int | None = None
) -> list[ExampleRow]:
    """Keep each author's last rows, up to the most that leaves nobody over their share of the result."""
    supplied = Counter(row.reply_user_id for row in rows).values()
    limit = limit or len(rows)
    floor = max(1, int(settings.well_filled * settings.max_author_share))
    cap = max(supplied, default=0)
    while cap > floor:
        total = min(limit, sum(min(count, cap) for count in supplied))
        allowed = int(total * settings.max_author_share)
        if cap <= allowed or total < settings.well_filled:
            break
        cap = max(allowed, floor)
    taken: Counter[str] = Counter()
    kept = []
    for row in reversed(rows):
        taken[row.reply_user_id] += 1
        if taken[row.reply_user_id] <= cap:
            kept.append(row)
    return kept[:limit][::-1]


def _direct_pairs(examples: Sequence[ExampleRow], settings: ProfileSettings) -> list[DirectPair]:
    """The sure ones, and the best of the doubtful while there are fewer than `min_examples`."""
    newest = {
        (row.trigger_text, row.reply_text): row
        for row in examples
        if row.pair_kind is PairKind.CONVERSATION and not _is_hostile(row)
    }
    distinct = sorted(newest.values(), key=lambda row: row.created_at)
    sure = [row for row in distinct if row.label.certainty >= SURE]
    doubtful = sorted(
        (row for row in distinct if row.label.certainty < SURE), key=lambda row: row.label.certainty
    )
    limit = min(settings.max_direct_pairs, max(settings.min_examples, len(balance_authors(sure, settings))))
    best_last = doubtful + (by_variety(sure) if len(sure) > limit else sure)
    chosen = balance_authors(best_last, settings, limit)
    return [
        DirectPair(trigger_text=row.trigger_text, reply_text=row.reply_text, source_example_id=row.example_id)
        for row in sorted(chosen, key=lambda row: row.created_at)
    ]


def _behavior(cases: list[ExampleRow], settings: ProfileSettings) -> BehaviorPattern:
    quoted = [row for row in cases if row.pair_relation == "quoted"]
    return BehaviorPattern(
        **_pattern(cases, settings),
        interaction_action=cases[0].label.action,
        responder_ids=_authors(cases),
        quoted_count=len(quoted),
        quoted_responder_ids=_authors(quoted),
        quoted_triggers=_triggers(quoted),
    )


def _pattern(cases: list[ExampleRow], settings: ProfileSettings) -> dict[str, Any]:
    label = cases[0].label
    people = len({row.reply_user_id for row in cases})
    established = len(cases) >= settings.pattern_min_cases and people >= settings.pattern_min_people
    return {
        "semantic_relation": label.relation,
        "form": label.form,
        "intensity": label.intensity,
        "count": len(cases),
        "injectable": established and not _is_hostile(cases[0]),
        "representative_triggers": _triggers(cases),
        "source_example_ids": _latest(row.example_id for row in cases),
    }


def _cases(rows: Iterable[ExampleRow], key: Callable[[ExampleLabel], Hashable]) -> list[list[ExampleRow]]:
    """Rows that share a key, the commonest first."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[key(row.label)].append(row)
    return sorted(grouped.values(), key=len, reverse=True)


def _is_hostile(row: ExampleRow) -> bool:
    return row.label.action in HOSTILE_ACTIONS


def _authors(rows: Iterable[ExampleRow]) -> list[str]:
    return _latest(row.reply_user_id for row in rows)


def _triggers(rows: Iterable[ExampleRow]) -> list[str]:
    return _latest(row.trigger_text for row in rows if not _is_hostile(row))


def _latest(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(reversed(list(values))))[:_KEPT_PER_PATTERN][::-1]


def _counts[Key: Hashable](values: Iterable[Key]) -> dict[Key, int]:
    return dict(Counter(values).most_common())
