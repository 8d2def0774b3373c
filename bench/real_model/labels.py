"""Quoted replies from the forums, half of them moved under another post, labelled by a sweep."""

import json
import re
import time
from collections.abc import Iterator
from itertools import islice

from bench.measure import report
from bench.real_model.rig import LOGS, Rig, Row
from tests.support.scripted_onebot import BOT, GROUP

COUNT = 32
_PLAIN = re.compile(r"[一-鿿，。？！ ]{8,36}")


def run(rig: Rig, count: int) -> Iterator[Row]:
    quoted = [pair for name in LOGS[:2] for pair in islice(_quoted(rig.log(name)[1]), count // 2)]
    # Every other trigger gets a reply from the other forum.
    moved = [reply for _, reply in quoted[1::2]]
    pairs = [(trigger, moved.pop() if index % 2 else reply) for index, (trigger, reply) in enumerate(quoted)]
    rig.import_rows(_as_chat(pairs))
    rig.insight("sweep", "--max-pairs", count, llm=True)
    yield {
        "is_true": {str(2 * index + 1): index % 2 == 0 for index in range(count)},
        "true_replies": [reply for _, reply in pairs[::2]],
        "replies": [reply for _, reply in pairs],
        "exchanges": rig.tap.exchanges,
        "pairs": rig.insight("pairs", llm=True),
        "health": [each for each in rig.insight("doctor", "--no-llm", llm=True) if each["advice"]],
    }


def _quoted(rows: list[Row]) -> Iterator[tuple[str, str]]:
    texts = {row["message_id"]: row["plain_text"].replace("[表情]", "") for row in rows}
    for row in rows:
        pair = texts.get(row["reply_to_message_id"], ""), texts[row["message_id"]]
        if all(map(_PLAIN.fullmatch, pair)):
            del texts[row["reply_to_message_id"]]  # so that no trigger comes twice
            yield pair


def _as_chat(pairs: list[tuple[str, str]]) -> Iterator[Row]:
    start = int(time.time()) - 3600 * len(pairs)
    for number, text in enumerate(text for pair in pairs for text in pair):
        yield {
            "bot_id": BOT,
            "group_id": GROUP,
            "user_id": str(900_000 + number),
            "sender_name": f"群友{1000 + number}",
            "message_id": str(number),
            "reply_to_message_id": str(number - 1) if number % 2 else None,
            "time": start + number // 2 * 3600 + number % 2 * 30,
            "plain_text": text,
        }


def summarize(sweeps: list[Row]) -> None:
    [sweep] = sweeps
    right = asked = tokens = items_sent = 0
    for exchange in sweep["exchanges"]:
        items = json.loads(exchange["messages"][-1]["content"])["items"]
        items_sent, tokens = items_sent + len(items), tokens + exchange["usage"]["completion_tokens"]
        for item in (each for each in items if each["reply"] in sweep["replies"]):
            said = re.search(rf'"{item["id"]}",\s*"is_reply_pair":\s*(true|false)', exchange["answer"])
            asked += 1
            right += bool(said) and (said[1] == "true") == (item["reply"] in sweep["true_replies"])
    report("pairs that the model judged rightly", f"{right} of {asked}")
    report("output tokens to label 8 pairs", f"{8 * tokens / items_sent:.0f}, in {items_sent} pairs")
    kept = [pair["reply_id"] for pair in sweep["pairs"] if pair["state"] == "accepted"]
    true = sum(sweep["is_true"].get(reply_id, False) for reply_id in kept)
    report("pairs that the group learned", f"{len(kept)}, of which {true} are true replies")
    report("health", json.dumps(sweep["health"], ensure_ascii=False))
