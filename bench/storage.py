"""Backup, restore and move: python -m bench.storage [--groups N] [--no-rebuild]

A few groups are imported and swept, and their rows are repeated under other ids. It starts a PostgreSQL of
its own. CPU and memory are the command's, without the server's.
"""

import argparse
import sqlite3
from contextlib import closing
from pathlib import Path

from bench.measure import insight, python, report, scratch_home
from insight_core.base.home import Home
from tests.support.chatter import write_chat
from tests.support.postgres import Postgres, find_binaries

LEARNED_GROUPS, MESSAGES_EACH = 4, 2000
_WITHOUT_REBUILD = """
import sys
from pathlib import Path
from insight_core.base.home import Home
from insight_core.admin.backup.restoring import restore
restore(Home.from_environment(), Path(sys.argv[1]), confirm=lambda: None)
"""


def fill(home: Home, groups: int) -> None:
    insight(home, "import", write_chat(home.root / "chat.jsonl", LEARNED_GROUPS, MESSAGES_EACH))
    insight(home, "sweep")
    with closing(sqlite3.connect(home.database_file)) as database, database:
        for table in ("chats", "messages", "aliases", "pairs", "progress"):
            key, *rest = (name for _, name, *_ in database.execute(f"PRAGMA table_info({table})"))
            values = ", ".join("group_id || '-' || :new" if name == "group_id" else name for name in rest)
            database.executemany(
                f"INSERT INTO {table} SELECT :new, {values} FROM {table} WHERE {key} = :old",
                ({"new": new + 1, "old": new % LEARNED_GROUPS + 1} for new in range(LEARNED_GROUPS, groups)),
            )


def megabytes(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:,.0f} MB"


def back_up_and_restore(home: Home, database: str, address: str, *, rebuild: bool) -> None:
    with scratch_home() as other:
        file, extra = other.root / "backup.zip", {"INSIGHT_DATABASE_URL": address}
        report(f"Backup from {database}", f"{insight(home, 'backup', file)}; a file of {megabytes(file)}")
        report(f"Restore into {database}, rows only", python(other, ["-c", _WITHOUT_REBUILD, file], extra))
        if rebuild:
            cost = insight(other, "restore", file, "--yes", extra=extra)
            report("Restore over it, with a way back and the rebuild", cost)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=100, help=f"of {MESSAGES_EACH:,} messages each")
    parser.add_argument("--no-rebuild", action="store_true", help="leave out the sweep that ends a restore")
    options = parser.parse_args()
    if (binaries := find_binaries()) is None:
        parser.error("PostgreSQL's initdb is not installed")
    with scratch_home() as home, Postgres(binaries) as server:
        fill(home, options.groups)
        report(f"{options.groups * MESSAGES_EACH:,} messages, in SQLite", megabytes(home.database_file))
        back_up_and_restore(home, "SQLite", "", rebuild=not options.no_rebuild)
        report("Move", insight(home, "move", server.new_database()))
        back_up_and_restore(home, "PostgreSQL", server.new_database(), rebuild=not options.no_rebuild)
