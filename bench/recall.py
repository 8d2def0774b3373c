"""Recall through a real server: python -m bench.recall --data DIR [--embedder [MODEL]] [--only PART]"""

import argparse
import gzip
import json
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

from bench.measure import report, scratch_home
from bench.recall_load import speed
from bench.runtime_rig import Server, serving, time_route
from tests.support.chatter import Row

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEPTH = 5


def rows(data: Path, name: str) -> list[Row]:
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def said(subject: str, text: str) -> Row:
    return {"bot_id": "10001", "scope": "private", "user_id": subject, "text": text}


def recalled(server: Server, questions: list[Row]) -> list[list[str]]:
    _, answers = time_route(server, "/v1/recall", (each | {"limit": DEPTH} for each in questions))
    return [[item["id"] for item in answer["items"]] for answer in answers]


def recall_at_depth(server: Server, memories: list[Row], queries: list[Row]) -> float:
    notes = [
        said(each["subject"], each["text"]) | {"time": each["time"], "pinned": True} for each in memories
    ]
    _, (stored,) = time_route(server, "/v1/memories", [notes])
    keys = {memory_id: each["key"] for memory_id, each in zip(stored["ids"], memories, strict=True)}
    found = recalled(server, [said(each["subject"], each["text"]) for each in queries])
    return 100 * fmean(
        len({keys[each] for each in ids} & set(query["relevant"])) / len(set(query["relevant"]))
        for query, ids in zip(queries, found, strict=True)
    )


def quality(data: Path, settings: Mapping[str, str]) -> None:
    with scratch_home() as home, serving(home, settings) as server:
        for name in ("locomo", "madial"):
            score = recall_at_depth(server, rows(data, f"{name}.memories"), rows(data, f"{name}.queries"))
            report(f"{name} recall@{DEPTH}", f"{score:.1f}")
        lines = [said("madial", each["plain_text"]) for each in rows(data, "weibo-dev.messages")]
        report("Unrelated lines that recall anything", f"{fmean(map(bool, recalled(server, lines))):.1%}")
        report("  the server's memory", f"{server.resident_mb():.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument(
        "--embedder", nargs="?", const=MODEL, metavar="MODEL", help="a local model; quality only"
    )
    parser.add_argument("--only", choices=["quality", "speed"])
    parser.add_argument("--scale", type=int, default=1, help="times the memories; speed only")
    chosen = parser.parse_args()

    if chosen.only != "speed":
        quality(chosen.data, {"INSIGHT_EMBEDDER__MODEL": chosen.embedder} if chosen.embedder else {})
    if chosen.only != "quality" and not chosen.embedder:
        speed([each["text"] for each in rows(chosen.data, "cped.utterances")], chosen.scale)
