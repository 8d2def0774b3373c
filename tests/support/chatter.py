"""Seeded chat of any size, cut from the bundled sample and varied so that few lines repeat."""

import json
import random
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

Row = dict[str, Any]

_TAILS = ["", "", "", "啊", "呀", "吧", "呢", "哈哈", "真的", "唉", "～", "！", "。。"]


@cache
def sample_rows() -> list[Row]:
    lines = (files("insight_core") / "sample" / "messages.jsonl").read_text(encoding="utf-8").splitlines()
    return sorted(map(json.loads, lines), key=lambda row: (row["group_id"], row["time"]))


def group_chat(group_id: str, messages: int) -> Iterator[Row]:
    rng, sample = random.Random(group_id), sample_rows()
    start, now = rng.randrange(len(sample)), 1_790_000_000
    ids: dict[str, str] = {}
    for index in range(start, start + messages):
        row, before = sample[index % len(sample)], sample[(index - 1) % len(sample)]
        now += min(abs(row["time"] - before["time"]), 3600)
        ids[row["message_id"]] = str(rng.randrange(-(2**31), 2**31))
        yield row | {
            "group_id": group_id,
            "message_id": ids[row["message_id"]],
            "reply_to_message_id": ids.get(row["reply_to_message_id"]),
            "time": now,
            "plain_text": row["plain_text"] + rng.choice(_TAILS) if row["plain_text"] else "",
        }


def interleaved(groups: int, messages_each: int) -> Iterator[Row]:
    """One message from each group in turn, as a bot's own log has them: the hardest order to store."""
    chats = [group_chat(str(500_000 + number), messages_each) for number in range(groups)]
    return (row for turn in zip(*chats, strict=True) for row in turn)


def write_chat(path: Path, groups: int, messages_each: int) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(
            json.dumps(row, ensure_ascii=False) + "\n" for row in interleaved(groups, messages_each)
        )
    return path
