"""What reading history back costs, and what it gives.

python -m bench.history --data DIR [--log NAME] [--messages N ...]
"""

import argparse
import gzip
import json
import sys
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from bench.measure import insight, python, report, scratch_home
from insight_core.base.home import Home
from insight_core.db.chats import all_groups
from insight_core.pipeline.overview import status_rows
from insight_core.pipeline.pairing import CONSIDERED, collect_pairs
from insight_core.pipeline.rebuild import rebuild
from insight_core.style.local import LocalLabeller
from insight_core.threads import LinkModel
from insight_core.workspace import Workspace

LOGS = ("forum-anime", "forum-game", "g0v")
HELD_OUT = 1500  # the last rows of a log, on which guidance is judged


def newest_first(path: Path) -> Iterator[dict[str, Any]]:
    """Without end: the log is repeated ever further in the past."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines][:-HELD_OUT]
    span = rows[-1]["time"] - rows[0]["time"] + 60
    for lap in count():
        for row in reversed(rows):
            ids = {key: row[key] and f"{lap}-{row[key]}" for key in ("message_id", "reply_to_message_id")}
            yield row | ids | {"time": row["time"] - lap * span}


def read_back(home: Home, out: Path) -> None:
    """In a process of its own, so that its memory is the reading's."""
    model, _ = LinkModel.shipped(), LocalLabeller.shipped()
    with Workspace.open(home) as workspace:
        with workspace.store.read() as connection:
            (chat,) = all_groups(connection)
        started = time.process_time()
        collect_pairs(workspace, chat, model, provisional=False)
        cpu = time.process_time() - started
        peak_mb = _own_peak_mb()
        profile = rebuild(workspace, chat, ["style_profiles"])["style_profiles"]
        (status,) = status_rows(workspace, [chat])
    figures = {"cpu": cpu, "read": status["funnel"][CONSIDERED], "pairs": profile.figures["direct_pairs"]}
    out.write_text(json.dumps(figures | {"peak_mb": peak_mb}))


def _own_peak_mb() -> float:
    """`ru_maxrss` would count the parent's, which holds the whole log."""
    _, _, rest = Path("/proc/self/status").read_text().partition("VmHWM:")
    return int(rest.split()[0]) / 1024


def measure(path: Path, messages: int) -> str:
    with scratch_home() as home:
        chat, out = home.root / "chat.jsonl", home.root / "figures.json"
        lines = [json.dumps(row) + "\n" for row in islice(newest_first(path), messages)]
        chat.write_text("".join(reversed(lines)))
        del lines
        insight(home, "import", chat)
        python(home, ["-m", "bench.history", "read", home.root, out])
        cpu, read, pairs, peak_mb = json.loads(out.read_text()).values()
    return (
        f"{pairs:,} direct pairs from {read:,} read; {cpu:.1f} s CPU, {read / cpu:,.0f} a CPU second, "
        f"{peak_mb:.0f} MB"
    )


if __name__ == "__main__" and sys.argv[1:2] == ["read"]:
    read_back(Home(Path(sys.argv[2])), Path(sys.argv[3]))
elif __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--log", nargs="+", default=LOGS)
    parser.add_argument("--messages", type=int, nargs="+", default=[20_000, 1_000_000])
    arguments = parser.parse_args()
    for name in arguments.log:
        for size in arguments.messages:
            report(f"{name}, {size:,} messages", measure(arguments.data / f"{name}.messages.jsonl.gz", size))
