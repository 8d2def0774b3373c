"""`insight import` into SQLite: python -m bench.importing [--messages N ...] [--document-mb N]"""

import argparse
import json
import sys
from pathlib import Path

from bench.measure import insight, report, scratch_home
from tests.support.chatter import Row, group_chat, write_chat

GROUPS = 1000


def qq_message(row: Row, number: int) -> Row:
    user, name, text = row["user_id"], row["sender_name"], row["plain_text"]
    return {
        "id": str(7 * 10**18 + number),
        "seq": str(number),
        "timestamp": row["time"] * 1000,
        "sender": {"uid": f"u_{user:x>22}", "uin": user, "name": name, "nickname": name},
        "type": "text",
        "content": {
            "text": text,
            "html": text,
            "elements": [{"type": "text", "data": {"text": text}}],
            "resources": [],
            "mentions": [],
        },
        "recalled": False,
        "system": False,
    }


def write_document(path: Path, megabytes: int) -> int:
    """One QQChatExporter file of that size. Returns its number of messages."""
    with path.open("wb") as file:
        file.write(b'{"metadata": {"name": "QQChatExporter"}, "chatInfo": {"type": "group", "peerUin": "1"},')
        file.write(b'"messages": [')
        for number, row in enumerate(group_chat("1", sys.maxsize), 1):
            file.write(json.dumps(qq_message(row, number), ensure_ascii=False, indent=4).encode())
            if file.tell() >= megabytes * 10**6:
                break
            file.write(b",\n")
        file.write(b"]}")
    return number


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, nargs="*", default=[200_000])
    parser.add_argument("--document-mb", type=int, help="also import one JSON document of this size")
    options = parser.parse_args()
    for messages in options.messages:
        with scratch_home() as home:
            file = write_chat(home.root / "chat.jsonl", GROUPS, messages // GROUPS)
            for name in ("Import", "Import again"):
                cost = insight(home, "import", file)
                report(f"{name}, {messages:,} messages", f"{messages / cost.wall:,.0f} a second ({cost})")
    if options.document_mb:
        with scratch_home() as home:
            file = home.root / "export.json"
            messages = write_document(file, options.document_mb)
            cost = insight(home, "import", file)
            report(f"One document of {options.document_mb:,} MB, {messages:,} messages", cost)
