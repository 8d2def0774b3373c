"""`insight import` into SQLite: python -m bench.importing [--messages N ...]"""

import argparse

from bench.chatter import write_chat
from bench.measure import insight, report, scratch_home

GROUPS = 1000

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, nargs="+", default=[200_000, 2_000_000])
    for messages in parser.parse_args().messages:
        with scratch_home() as home:
            file = write_chat(home.root / "chat.jsonl", GROUPS, messages // GROUPS)
            for name in ("Import", "Import again"):
                cost = insight(home, "import", file)
                report(f"{name}, {messages:,} messages", f"{messages / cost.wall:,.0f} a second ({cost})")
