"""Backup, restore and move: python -m bench.storage [--messages N] [--groups N]

It starts a PostgreSQL of its own. CPU and memory are the command's, without the server's.
"""

import argparse
from pathlib import Path

from bench.chatter import write_chat
from bench.measure import insight, python, report, scratch_home
from insight_core.home import Home
from tests.support.postgres import Postgres, find_binaries

_WITHOUT_REBUILD = """
import sys
from pathlib import Path
from insight_core.home import Home
from insight_core.storage.restoring import restore
restore(Home.from_environment(), Path(sys.argv[1]), confirm=lambda: None)
"""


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
    parser.add_argument("--messages", type=int, default=200_000)
    parser.add_argument("--groups", type=int, default=100)
    parser.add_argument("--no-rebuild", action="store_true", help="leave out the sweep that ends a restore")
    options = parser.parse_args()
    if (binaries := find_binaries()) is None:
        parser.error("PostgreSQL's initdb is not installed")
    with scratch_home() as home, Postgres(binaries) as server:
        chat = write_chat(home.root / "chat.jsonl", options.groups, options.messages // options.groups)
        insight(home, "import", chat)
        chat.unlink()
        insight(home, "sweep")
        report(f"{options.messages:,} messages in {options.groups:,} groups", megabytes(home.database_file))
        back_up_and_restore(home, "SQLite", "", rebuild=not options.no_rebuild)
        report("Move", insight(home, "move", server.new_database()))
        back_up_and_restore(home, "PostgreSQL", server.new_database(), rebuild=not options.no_rebuild)
