"""Reads the public data sets into one shape, and fixes which part is held out."""

import gzip
import json
import random
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from insight_core.base.messages.names import spoken_text
from insight_core.style.local.acts import Act

# CPED's "other", "quotation" and "interjection" say nothing of how a line answers, and are left out.
_CPED_ACTS = {
    "statement-non-opinion": Act.STATEMENT,
    "statement-opinion": Act.STATEMENT,
    "answer": Act.STATEMENT,
    "command": Act.STATEMENT,
    "question": Act.QUESTION,
    "acknowledge": Act.AGREEMENT,
    "agreement": Act.AGREEMENT,
    "disagreement": Act.DISAGREEMENT,
    "reject": Act.DISAGREEMENT,
    "comfort": Act.COMFORT,
    "appreciation": Act.PRAISE,
    "thanking": Act.THANKS,
    "apology": Act.APOLOGY,
    "greeting": Act.GREETING,
    "conventional-closing": Act.GREETING,
    "irony": Act.MOCKERY,
}
_NEARBY = 10  # messages


@dataclass(frozen=True, slots=True)
class Line:
    group: str
    speaker: str
    text: str
    parents: tuple[int, ...] = ()  # positions in the same group
    act: Act | None = None


@dataclass(frozen=True, slots=True)
class ReplyCase:
    trigger: str
    reply: str
    is_reply: bool


Corpus = dict[str, list[Line]]


def read_rows(directory: Path, name: str) -> Iterator[dict[str, Any]]:
    with gzip.open(directory / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def read_cped(directory: Path, *, held_out: bool) -> Corpus:
    """One dialogue in five is held out. A change of speaker counts as a reply."""
    corpus: Corpus = defaultdict(list)
    for row in read_rows(directory, "cped.utterances"):
        if (zlib.crc32(row["dialogue"].encode()) % 5 == 0) == held_out:
            lines = corpus[row["dialogue"]]
            parents = (len(lines) - 1,) if lines and lines[-1].speaker != row["speaker"] else ()
            lines.append(
                Line(
                    row["dialogue"], row["speaker"], row["text"].strip(), parents, _CPED_ACTS.get(row["act"])
                )
            )
    return corpus


def read_linked(directory: Path, name: str) -> Corpus:
    """Read a set whose reply links were labelled: Weibo or IRC."""
    links = {(row["group_id"], row["message_id"]): row for row in read_rows(directory, f"{name}.links")}
    corpus: Corpus = {}
    for group, rows in _rows_by_group(directory, name).items():
        rows = [row for row in rows if not links.get((group, row["message_id"]), {}).get("system")]
        names = {row["sender_name"].casefold() for row in rows}
        positions: dict[str, int] = {}
        lines = corpus[group] = []
        for row in rows:
            parent_ids = links.get((group, row["message_id"]), {}).get("parents", ())
            parents = tuple(positions[parent] for parent in parent_ids if parent in positions)
            positions[row["message_id"]] = len(lines)
            lines.append(Line(group, row["sender_name"], spoken_text(row["plain_text"], names), parents))
    return corpus


def read_gitter(directory: Path) -> Corpus:
    """An opening @name is taken as a reply to that member's last message, if it is nearby."""
    corpus: Corpus = {}
    for group, rows in _rows_by_group(directory, "gitter").items():
        last_spoke: dict[str, int] = {}
        lines = corpus[group] = []
        for row in (row for row in rows if row["user_id"] != row["bot_id"]):
            parent = last_spoke.get(row["plain_text"].partition(" ")[0])
            parents = (parent,) if parent is not None and len(lines) - parent <= _NEARBY else ()
            last_spoke[f"@{row['sender_name']}"] = len(lines)
            lines.append(Line(group, row["sender_name"], spoken_text(row["plain_text"], ()), parents))
    return corpus


def all_lines(corpus: Corpus) -> Iterator[Line]:
    for lines in corpus.values():
        yield from lines


def reply_cases(corpus: Corpus, rng: random.Random) -> Iterator[ReplyCase]:
    """Show each reply once with its parent, and once with another nearby line by someone else."""
    for lines in corpus.values():
        for position, reply in enumerate(lines):
            if not reply.parents or not reply.text:
                continue
            parent = lines[reply.parents[-1]]
            decoys = [
                lines[earlier]
                for earlier in range(max(0, position - _NEARBY), position)
                if earlier not in reply.parents and lines[earlier].speaker != reply.speaker
            ]
            if decoys and parent.speaker != reply.speaker:
                yield ReplyCase(parent.text, reply.text, is_reply=True)
                yield ReplyCase(rng.choice(decoys).text, reply.text, is_reply=False)


def _rows_by_group(directory: Path, name: str) -> dict[str, list[dict[str, Any]]]:
    groups = defaultdict(list)
    for row in read_rows(directory, f"{name}.messages"):
        groups[row["group_id"]].append(row)
    return groups
