import json
import os
import re
import resource
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import pytest
from sqlalchemy import Engine, event

from insight_core.admin.backup.backups import back_up
from insight_core.admin.backup.restoring import restore
from insight_core.admin.erasure import finish_erasures, forget, is_forgotten, opt_in
from insight_core.base.errors import InputError
from insight_core.base.home import Home
from insight_core.base.settings import load_settings
from insight_core.base.settings.editing import edit_settings
from insight_core.base.settings.token import access_token
from insight_core.db.erasures import Erasure, account_digest, begin_erasure
from insight_core.db.memories import add_memory
from insight_core.db.schema.llm import llm_months, llm_usage
from insight_core.db.schema.memory import memories
from insight_core.db.schema.recall import memory_vectors
from insight_core.db.usage import Account, Amounts, charge
from insight_core.models.memories import Memory
from insight_core.style.backups import list_backups
from insight_core.workspace import Workspace
from resources.instance.opening import open_instance
from tests.support.chat import BOT, START, exchanges, group, store, sweep
from tests.support.forgetting import (
    FRIEND,
    IN_GROUP,
    MARKER,
    MEMBER,
    files_naming,
    populate,
    rows_of,
    tables_naming,
    talk,
    texts,
)
from tests.support.learned import group_files
from tests.support.pipeline import Pipeline
from tests.support.storage import all_rows, archives_naming, contents, restore_into


def remember(workspace):
    with workspace.store.write() as connection:
        add_memory(
            connection,
            Memory(place=IN_GROUP, subject="20003", pinned=True, text="100% '真' \\ ?", time=START),
        )
    return max(row.id for row in rows_of(workspace, memories))


def never():
    pytest.fail("There was nothing to ask about")


def test_a_backup_goes_from_sqlite_to_postgresql_and_back(workspace, home, postgres, tmp_path):
    edit_settings(home, {"owner": "1"})
    token = access_token(home, workspace.settings)
    home.tuned_link_model.write_bytes(b"weights")
    kept, erased = remember(workspace), remember(workspace)
    with workspace.store.write() as connection:
        connection.execute(memories.delete().filter_by(id=erased))
        connection.execute(memory_vectors.insert().values((kept, "m", 1, bytes(range(256)))))
    expected, file = all_rows(workspace, but=["progress"]), back_up(workspace)
    assert re.fullmatch(r"insight-\d{8}T\d{6}Z\.zip", file.name)
    assert (file.parent, file.stat().st_mode & 0o777) == (home.backups, 0o600)

    for name, address in {"second": postgres.new_database(), "third": None}.items():
        other = Home(tmp_path / name)
        if address:
            other.root.mkdir()
            other.settings_file.write_text(f'database_url = "{address}"')
        assert restore(other, file, never).way_back is None
        with Workspace.open(other) as restored:
            assert (restored.store.file is None, restored.settings.owner) == (bool(address), "1")
            assert all_rows(restored, but=["progress"]) == expected
            file = back_up(restored)
            assert remember(restored) > erased
            assert store(restored, exchanges(1, group="new")) == 3
            assert access_token(other, restored.settings) == token
            assert other.tuned_link_model.read_bytes() == b"weights"
            assert list_backups(restored.folder(group(restored)))
            assert "100%" in (other.portraits / BOT / "20003.md").read_text(encoding="utf-8")


def test_a_backup_is_one_moment_and_holds_up_no_writer(both_databases, workspace):
    before, written = all_rows(workspace, but=["progress"]), []

    def write_meanwhile(_connection, _cursor, statement, *_rest):
        if statement.startswith("INSERT INTO chats") and not written:
            written.append("begun")
            written.append(store(workspace, exchanges(3, first=500)))

    event.listen(Engine, "before_cursor_execute", write_meanwhile)
    try:
        file = back_up(workspace)
    finally:
        event.remove(Engine, "before_cursor_execute", write_meanwhile)
    assert written == ["begun", 9]
    after, later_id = all_rows(workspace, but=["progress"]), remember(workspace)

    way_back = restore_into(workspace, file).way_back
    assert all_rows(workspace, but=["progress"]) == before
    assert remember(workspace) > later_id
    restore_into(workspace, way_back)
    assert all_rows(workspace)["messages"] == after["messages"]


def test_a_restore_undoes_no_erasure_no_opting_in_and_no_spending(both_databases, workspace, tmp_path):
    forget(workspace, FRIEND)
    file = back_up(workspace, tmp_path / "outside.zip")
    forget(workspace, MEMBER)
    opt_in(workspace, FRIEND)
    with workspace.store.write() as connection:
        charge(connection, Account(workspace.today(), "label", "1"), Amounts(requests=7, cost=900))
    spent = [set(rows_of(workspace, table)) for table in (llm_usage, llm_months)]

    restore_into(workspace, file)

    assert [set(rows_of(workspace, table)) for table in (llm_usage, llm_months)] == spent
    with workspace.store.read() as connection:
        assert (is_forgotten(connection, MEMBER), is_forgotten(connection, FRIEND)) == (True, False)
    assert "大家早" in texts(workspace)
    assert (
        tables_naming(workspace) == archives_naming(workspace.home) == files_naming(workspace.home) == set()
    )


def test_an_erasure_cleans_the_backups_in_the_home_and_keeps_them(workspace, home):
    pair = {"trigger_text": "在吗", "reply_text": MARKER}
    old_profile = [{"bot_id": BOT, "group_id": "1", "human_only": True, "direct_pairs": [pair]}]
    (home.group_folder(BOT, "3") / "profiles.json").write_text(json.dumps(old_profile, ensure_ascii=False))
    files = [back_up(workspace), back_up(workspace, home.root / "mine.zip")]
    assert f"data/groups/{BOT}/3/profiles.json" in contents(files[0])
    assert archives_naming(home) == {file.name for file in files}
    (home.staging / "killed.db").write_text(MARKER, encoding="utf-8")
    times = [file.stat().st_mtime_ns for file in files]

    forget(workspace, MEMBER)

    assert archives_naming(home) == set()
    assert [file.stat().st_mtime_ns for file in files] == times
    said = texts(workspace)
    restore_into(workspace, files[1])
    assert texts(workspace) == said
    assert files_naming(home) == set()


def test_a_backup_that_no_erasure_can_open_gives_way_to_a_new_one(open_workspace, home):
    store(workspace := open_workspace(), talk(2))
    cut = back_up(workspace)
    cut.write_bytes(cut.read_bytes()[:-30])
    assert forget(workspace, MEMBER)["backups"] == 1
    (fresh,) = home.backups.iterdir()
    assert fresh != cut and "data/insight.db" in contents(fresh)
    assert archives_naming(home) == set()


def test_an_erasure_leaves_the_operators_own_file_and_names_it(open_workspace, home, caplog):
    store(workspace := open_workspace(), talk(2))
    back_up(workspace)
    (encrypted := home.backups / "old.zip.gpg").write_bytes(b"sealed")
    assert forget(workspace, MEMBER)["backups"] == 0
    assert encrypted.read_bytes() == b"sealed" and encrypted.name in caplog.text


def test_a_missing_folder_is_not_taken_for_a_files_name(open_workspace, insight, tmp_path):
    store(open_workspace(), talk(2))
    assert "is not a folder" in insight("backup", f"{tmp_path}/disk/", status=1).stderr
    assert not (tmp_path / "disk").exists()


def test_an_erasure_that_a_restore_interrupts_still_reaches_the_backups(open_workspace, home):
    store(workspace := open_workspace(), talk(2))
    file = back_up(workspace)
    with workspace.store.write() as connection:
        begin_erasure(connection, Erasure(account_digest(MEMBER), START), MEMBER)
    restore_into(workspace, file)
    finish_erasures(workspace)
    assert not any(MEMBER.encode() in contents(each)["data/insight.db"] for each in home.backups.iterdir())


def test_an_erasure_reaches_a_sqlite_file_that_the_home_has_left(workspace, home, postgres):
    workspace.store.close()
    settings = edit_settings(home, {"database_url": postgres.new_database()})
    with replace(Workspace.open(home, settings), clock=workspace.clock) as on_postgres:
        shutil.rmtree(home.portraits)
        populate(on_postgres)
        forget(on_postgres, MEMBER)
    assert "大家早" in texts(workspace)
    assert files_naming(home) == set()


def test_a_restore_is_refused_while_anything_uses_the_home(both_databases, open_workspace, home):
    file = back_up(workspace := open_workspace())
    with pytest.raises(InputError, match=r"Another program has .* open"):
        restore(home, file, never)
    workspace.store.close()
    with home.serving(), pytest.raises(InputError, match="`insight serve` is running"):
        restore(home, file, never)


@pytest.mark.parametrize("start", [0, 40_960])
def test_a_damaged_database_is_set_aside(workspace, home, start):
    file, said = back_up(workspace), texts(workspace)
    workspace.store.close()
    damaged = home.database_file.read_bytes()[:start].ljust(home.database_file.stat().st_size, b"x")
    home.database_file.write_bytes(damaged)
    assert restore_into(workspace, file).damaged.read_bytes() == damaged
    assert texts(workspace) == said


def test_the_commands_ask_first_and_put_files_and_partitions_right(workspace, home, insight):
    sweep(workspace, everything=True)
    before = {path: content for path, (content, _) in group_files(home).items()}
    (row,) = insight("backup", "--json").rows
    store(workspace, exchanges(4, group="later") + exchanges(9, first=300))
    sweep(workspace)
    with open_instance(home) as instance:
        instance.add_dynamic_partitions("groups", [f"{BOT}:later"])
    later = all_rows(workspace)
    workspace.store.close()

    assert "--yes" in insight("restore", row["file"], status=1).stderr
    assert all_rows(workspace) == later
    workspace.store.close()
    with socket.socket() as stopped_broker:
        stopped_broker.bind(("127.0.0.1", 0))
        workers = {"INSIGHT_WORKERS__BROKER_URL": f"redis://127.0.0.1:{stopped_broker.getsockname()[1]}/0"}
        assert insight("restore", row["file"], "--yes", "--json", env=workers).rows[0]["way_back"]

    assert {path: content for path, (content, _) in group_files(home).items()} == before
    with open_instance(home) as instance:
        assert Pipeline(home, instance).colours() == ["green"] * 3
    assert load_settings(home).database_url is None


@pytest.mark.parametrize(("room", "stopped_at"), [(100_000, "use sqlite"), (1_000_000, "write")])
def test_a_backup_that_runs_out_of_room_leaves_nothing(open_workspace, home, room, stopped_at):
    open_workspace()
    home.tuned_link_model.write_bytes(os.urandom(room if stopped_at == "write" else 0))
    done = subprocess.run(
        [sys.executable, "-B", "-m", "insight_cli", "backup"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith(f"Error: Cannot {stopped_at}")
    assert [*home.backups.glob("*"), *home.staging.glob("*")] == []


def test_a_backup_replaces_no_file(open_workspace, home):
    workspace = open_workspace()
    home.settings_file.write_text("# mine")
    with pytest.raises(InputError, match="exists"):
        back_up(workspace, home.settings_file)
    assert back_up(workspace) != back_up(workspace)
