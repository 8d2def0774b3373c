"""Whether a voice tells one log from another, and what it costs: python -m bench.voice --data DIR

The logs are two forum threads and a public chat channel. None is from QQ.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import batched, combinations, groupby
from math import log
from pathlib import Path
from statistics import fmean
from typing import Any

from bench.measure import report
from insight_core.base.messages.matching import Source
from insight_core.base.messages.model import RawMessage
from insight_core.base.settings import Settings
from insight_core.db.chats import get_group
from insight_core.db.recording import record
from insight_core.pipeline.rebuild import rebuild
from insight_core.style.voice.card import most_tokens
from insight_core.style.voice.documents import Voice
from insight_core.style.voice.habits import Habits, distance, habits_of
from insight_core.style.voice.traits import written_lines
from insight_core.workspace import scratch_workspace
from training.labeller.corpora import read_rows

Row = Mapping[str, Any]

LOGS = ("forum-anime", "forum-game", "g0v")
LEARNED, HELD_OUT, SET_SIZE = 20_000, 1500, 50
RAREST = 0.005  # so that one line of a kind that the voice never saw does not rule it out


def learn(rows: Sequence[Row]) -> tuple[Voice, float]:
    """And the CPU seconds that the asset took."""
    fields = ("bot_id", "group_id", "message_id", "time", "user_id", "sender_name", "plain_text")
    with scratch_workspace(Settings()) as workspace:
        messages = [RawMessage(*(row[name] for name in fields)) for row in rows]
        record(workspace.store, workspace.settings, messages, Source(is_live=False))
        with workspace.store.read() as connection:
            chat = get_group(connection, rows[0]["group_id"])
        started = time.process_time()
        (built,) = rebuild(workspace, chat, ["voice_profiles"]).values()
        return Voice.model_validate_json(built.content), time.process_time() - started


def sets_of(rows: Sequence[Row], size: int) -> list[Habits]:
    """As in a voice, one person's consecutive messages are the bubbles of one turn."""
    worded = [row for row in rows if written_lines(row["plain_text"])]
    return [
        habits_of(
            "\n".join(row["plain_text"] for row in turn)
            for _, turn in groupby(part, lambda row: row["user_id"])
        )
        for part in batched(worded, size)
        if len(part) == size
    ]


def surprise(seen: Habits, voice: Habits) -> float:
    """Naive Bayes: minus the log likelihood of a line like these, at the voice's rates."""
    shares = [
        (getattr(seen, name), getattr(voice, name))
        for name in ("traditional", "particles", "laughter", "emoji", "address", "english")
    ]
    shares += [(1 - share, 1 - rate) for share, rate in shares]
    shares += [(seen.endings[ending], rate) for ending, rate in voice.endings.items()]
    return log(seen.length / voice.length) ** 2 / 2 - sum(
        share * log(max(rate, RAREST)) for share, rate in shares
    )


def assign(
    name: str,
    apart: Callable[[Habits, Habits], float],
    voices: Mapping[str, Voice],
    sets: Mapping[str, list[Habits]],
) -> None:
    right = Counter(
        source
        for source, each_set in sets.items()
        for seen in each_set
        if source == min(voices, key=lambda each: apart(seen, voices[each].habits))
    )
    by_log = ", ".join(f"{source} {right[source]} of {len(sets[source])}" for source in sets)
    report(
        f"Sets of {SET_SIZE} assigned {name}", f"{right.total() / sum(map(len, sets.values())):.0%}: {by_log}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--tuning", action="store_true", help="use each log's first 9,000 messages instead")
    options = parser.parse_args()

    voices, held_out = {}, {}
    for source in LOGS:
        rows = list(read_rows(options.data, f"{source}.messages"))
        earlier, held_out[source] = (
            (rows[:4000], rows[4000:9000])
            if options.tuning
            else (rows[-LEARNED - HELD_OUT : -HELD_OUT], rows[-HELD_OUT:])
        )
        voices[source], seconds = learn(earlier)
        tokens = most_tokens(voices[source].card)
        report(source, f"{seconds * 1000:.0f} ms of CPU; a card of at most {tokens:.0f} tokens")
    sets = {source: sets_of(rows, SET_SIZE) for source, rows in held_out.items()}
    assign("by likelihood", surprise, voices, sets)
    assign("by the distance", distance, voices, sets)
    alike = (combinations(sets_of(rows, 64), 2) for rows in held_out.values())
    report(
        "Distance between two sets of 64 from one log",
        f"{fmean(distance(*two) for each in alike for two in each):.3f}",
    )
