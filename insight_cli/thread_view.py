"""Linked messages, for a terminal and as rows."""

from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

from insight_cli.output import printable, say
from insight_core.base.text import one_line
from insight_core.pipeline.link_model import LinkedHistory

_DEEPEST_INDENT = 6


def thread_rows(history: LinkedHistory) -> Iterator[dict[str, object]]:
    ids: dict[int | None, str] = {message.seq: message.message_id for message in history.messages}
    for message, link, topic in history:
        yield {
            "group_id": history.group_id,
            "message_id": message.message_id,
            "parent_id": ids.get(link.parent_seq),
            "topic_id": str(topic),
            "confidence": round(link.confidence, 4),
        }


def print_threads(history: LinkedHistory, zone: ZoneInfo) -> None:
    """Topic by topic, each reply indented one step past its parent and naming it by number."""
    topics: dict[int, list[str]] = {}
    numbers: dict[int | None, int] = {}
    depths: dict[int | None, int] = {}
    for number, (message, link, topic) in enumerate(history, start=1):
        numbers[message.seq] = number
        depths[message.seq] = depth = min(depths.get(link.parent_seq, -1) + 1, _DEEPEST_INDENT)
        evidence = "quote" if message.quoted_seq else f"{link.confidence:.0%}"
        answers = f"  (to {numbers[link.parent_seq]}, {evidence})" if link.parent_seq in numbers else ""
        when = datetime.fromtimestamp(message.time, zone)
        speech = one_line(f"{message.sender_name or message.user_id}: {message.text}")
        topics.setdefault(topic, []).append(f"{number:>5} {when:%m-%d %H:%M} {'  ' * depth}{speech}{answers}")
    say(
        f"Group {history.group_id}: {len(history.messages):,} messages in {len(topics):,} topics\n",
        style="bold",
    )
    for number, lines in enumerate(topics.values(), start=1):
        print(printable("\n".join([f"Topic {number}", *lines, ""])), flush=True)
