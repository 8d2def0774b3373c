"""How long, how often and when a group's people write. Counting only: no labels, no LLM."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from math import ceil
from zoneinfo import ZoneInfo

from insight_core.base.messages.model import Message, Speaker
from insight_core.base.messages.segments import tidy
from insight_core.base.settings.learning import ShapeSettings
from insight_core.base.text import PLACEHOLDER
from insight_core.style.documents import ReplyShape, Rhythm, Spread

_QUARTER_HOUR = 900  # every zone's offset is a multiple of it


def build_shape(
    bot_id: str, group_id: str, messages: Sequence[Message], settings: ShapeSettings, zone: ZoneInfo
) -> ReplyShape:
    human = [message for message in messages if message.speaker is Speaker.HUMAN]
    turns = _turns(human, settings.turn_gap_seconds)
    bubbles = [sum(message.text.count("\n") + 1 for message in turn) for turn in turns]
    # Media count as bubbles, but have no length.
    words = [tidy(PLACEHOLDER.sub("", message.text)) for message in human]
    bubble_length = _spread([len(line) for text in words for line in text.split("\n") if line])
    bubbles_per_turn = _spread(bubbles)
    waits = _waits(turns, settings.answer_seconds)
    multi = _share(sum(count > 1 for count in bubbles), len(turns))
    longest = bubble_length.p50 * bubbles_per_turn.p50 + settings.length_margin
    return ReplyShape(
        bot_id=bot_id,
        group_id=group_id,
        updated_at=human[-1].time if human else 0,
        message_count=len(human),
        message_length=_spread([len(text) for text in words if text]),
        bubble_length=bubble_length,
        bubbles_per_turn=bubbles_per_turn,
        rhythm_distribution=Rhythm(single=round(1 - multi, 3), multi=multi),
        active_hours=_active_hours(human, zone),
        answer_ratio=_share(len(waits), len(turns)),
        answer_seconds=_spread(waits),
        reply_max_length=min(max(longest, settings.min_length), settings.max_length),
    )


def _turns(messages: Sequence[Message], gap: int) -> list[list[Message]]:
    turns: list[list[Message]] = []
    for message in messages:
        last = turns[-1][-1] if turns else None
        if last and last.user_id == message.user_id and message.time - last.time <= gap:
            turns[-1].append(message)
        else:
            turns.append([message])
    return turns


def _waits(turns: list[list[Message]], patience: int) -> list[int]:
    """For each turn that someone else quoted, or spoke soon after: the seconds until they did."""
    turn_of = {message.seq: index for index, turn in enumerate(turns) for message in turn}
    waits = {
        index: following[0].time - turn[-1].time
        for index, (turn, following) in enumerate(pairwise(turns))
        if following[0].user_id != turn[-1].user_id and following[0].time - turn[-1].time <= patience
    }
    for message in (message for turn in turns for message in turn if message.quoted_seq):
        index = turn_of.get(message.quoted_seq or 0)
        if index is not None and turns[index][-1].user_id != message.user_id:
            waits.setdefault(index, message.time - turns[index][-1].time)
    return list(waits.values())


def _active_hours(messages: Sequence[Message], zone: ZoneInfo) -> list[int]:
    """The hours that hold at least an even share of the messages."""
    by_hour: Counter[int] = Counter()
    for quarter, count in Counter(message.time // _QUARTER_HOUR for message in messages).items():
        by_hour[datetime.fromtimestamp(quarter * _QUARTER_HOUR, zone).hour] += count
    return sorted(hour for hour, count in by_hour.items() if count * 24 >= len(messages))


def _spread(values: list[int]) -> Spread:
    ordered = sorted(values) or [0]
    p50, p90 = (ordered[ceil(len(ordered) * share) - 1] for share in (0.5, 0.9))
    return Spread(average=round(sum(ordered) / len(ordered), 1), p50=p50, p90=p90)


def _share(part: int, whole: int) -> float:
    return round(part / whole, 3) if whole else 0.0
