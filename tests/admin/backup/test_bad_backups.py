import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest

from insight_core.admin.backup.archive import BadBackupError
from insight_core.admin.backup.backups import back_up
from tests.support.chat import exchanges, store
from tests.support.storage import all_rows, contents, restore_into

DATABASE, MANIFEST = "data/insight.db", "group-insight-backup.json"


def test_a_bad_backup_is_refused_by_name_and_cause_and_changes_nothing(open_workspace, home, tmp_path):
    workspace, bad = open_workspace(), tmp_path / "bad.zip"
    store(workspace, exchanges(2))
    good = back_up(workspace)
    whole, members = good.read_bytes(), contents(good)

    def zipped(changes):
        with ZipFile(bad, "w") as archive:
            for name, content in (members | changes).items():
                if content is not None:
                    archive.writestr(name, content)
        return bad.read_bytes()

    def altered(statement):
        (file := tmp_path / "altered.db").write_bytes(members[DATABASE])
        with closing(sqlite3.connect(file)) as database:
            database.executescript(statement)
        return zipped({DATABASE: file.read_bytes()})

    def state():
        workspace.store.close()
        files = filter(lambda path: path.is_file() and path.suffix != ".lock", tmp_path.rglob("*"))
        return {path: path.read_bytes() for path in files if path != bad}

    middle = len(whole) // 2
    escapes = ["../escaped", str(tmp_path / "escaped"), "data/groups/a/b/../../../../../escaped", "run.py"]
    cases = [
        (b"", "not a zip"),
        (whole[:middle], "cut short"),
        (whole[middle:], "cut short"),
        (whole[:middle] + bytes(8) + whole[middle + 8 :], "damaged"),
        (zipped({MANIFEST: None}), "not a backup of Group Insight"),
        (zipped({MANIFEST: "[]"}), "is damaged"),
        (zipped({MANIFEST: '{"format": 2}'}), "newer release"),
        (altered("UPDATE insight_version SET version_num = '9999'"), "newer release"),
        *((zipped({name: "x"}), "a path that no backup has") for name in escapes),
        (zipped({"data/groups/a/b/c": "x", "data/groups/a/b/c/d": "x"}), "a file and a folder"),
        (zipped({DATABASE: None}), "no database"),
        (zipped({DATABASE: "text" * 100}), "not a database"),
        (altered("DROP TABLE insight_version"), "not one of Group Insight"),
        (altered("DROP TABLE openings"), "no such table"),
        (altered("UPDATE progress SET funnel = '{'"), "progress.funnel is not JSON"),
        (altered("UPDATE chats SET bot_id = '../../..'"), "a bot's id must be"),
        (altered("UPDATE chats SET group_id = '..'"), "a group's id must be"),
        (zipped({"insight.toml": "no_such = 1"}), "no_such: unknown key .in its insight.toml"),
        (zipped({"data/erasures.json": "{"}), "list of erasures"),
    ]
    before = state()
    for content, cause in cases:
        bad.write_bytes(content)
        with pytest.raises(BadBackupError, match=f"bad.zip cannot be restored: .*{cause}"):
            restore_into(workspace, bad)
        assert state() == before

    # This one shows only as the rows go in, and so after the way back is written.
    rows = all_rows(workspace)
    bad.write_bytes(altered("UPDATE messages SET chat_id = 99"))
    with pytest.raises(BadBackupError, match="refused a row"):
        restore_into(workspace, bad)
    assert all_rows(workspace) == rows
