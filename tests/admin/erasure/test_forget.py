import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from sqlalchemy import Engine, event

from insight_core.admin.erasure import erasure_count, finish_erasures, forget, is_forgotten, opt_in
from insight_core.admin.review import pinned, roll_back
from insight_core.base.errors import ForgottenError, InputError, StoreError
from insight_core.base.settings.learning import CURRENT
from insight_core.db.exposures import record_exposure
from insight_core.db.memories import add_memory
from insight_core.db.schema.chat import messages
from insight_core.db.schema.experiment import exposure_days, exposures
from insight_core.db.schema.llm import llm_usage
from insight_core.db.schema.memory import memories
from insight_core.db.schema.style import pairs
from insight_core.models.memories import Memory, Place, Scope, SourceMessage
from insight_core.pipeline.rebuild import rebuild
from insight_core.style.backups import list_backups
from tests.support.chat import BOT, START, exchanges, group, raw_message, store, sweep, write_jsonl
from tests.support.forgetting import (
    ALT,
    FRIEND,
    IN_GROUP,
    MARKER,
    MEMBER,
    exposure_to_member,
    files_naming,
    history,
    populate,
    rows_of,
    tables_naming,
    talk,
    texts,
    theirs,
)
from tests.support.learned import counts, group_files


def assert_gone(workspace):
    assert tables_naming(workspace) == set()
    assert files_naming(workspace.home) == set()


def test_nothing_of_theirs_is_left_and_the_rest_stays(workspace, home):
    quiet = {path: state for path, state in group_files(home).items() if path.parent.name == "3"}
    days, paired = rows_of(workspace, exposure_days), rows_of(workspace, pairs)

    erased = forget(workspace, MEMBER)

    assert erased == {
        "messages": 36,
        "replies": 3,
        "mentions": 1,
        "pairs": len(paired) - len(rows_of(workspace, pairs)),
        "memories": 10,
        "exposures": 1,
        "usage": 1,
        "links": 2,
        "backups": 0,
    }
    assert rows_of(workspace, pairs) == [pair for pair in paired if MARKER not in repr(tuple(pair))]
    assert {"大家早", "你们俩来吗"} <= texts(workspace)
    assert {row.mentions for row in rows_of(workspace, messages)} == {"", "20003"}
    assert [row.text for row in rows_of(workspace, memories)] == ["喜欢下雨"]
    assert [path.stem for path in home.portraits.glob("*/*")] == ["20003"]
    assert [row.requests for row in rows_of(workspace, llm_usage)] == [3]
    assert rows_of(workspace, exposure_days) == days != []
    assert counts(workspace)[0] > 0
    assert list_backups(workspace.folder(group(workspace)))
    assert quiet.items() <= group_files(home).items()
    assert not any(forget(workspace, MEMBER).values())
    assert_gone(workspace)


def test_neither_a_second_import_nor_a_backfill_brings_it_back(workspace):
    forget(workspace, ALT)

    assert store(workspace, [*history(), theirs(MARKER, at=90 * 86400)]) == 0
    assert store(workspace, [raw_message("在吗", user=FRIEND, at=30_000, mentions=(MEMBER,))]) == 1
    assert not sweep(workspace, everything=True, backfill=True)[0].failures
    assert_gone(workspace)


def test_opting_in_admits_only_what_is_said_afterwards(workspace, clock):
    now = int(clock.now) - START
    ahead_of_our_clock = theirs(MARKER, at=now + 5000)
    store(workspace, [ahead_of_our_clock])
    assert not opt_in(workspace, MEMBER)
    forget(workspace, MEMBER)
    assert opt_in(workspace, MEMBER)
    assert store(workspace, [*history(), ahead_of_our_clock]) == 0

    forget(workspace, MEMBER)
    clock.now += 9000
    assert opt_in(workspace, MEMBER)
    assert store(workspace, [theirs(MARKER, at=now + 8000), theirs("我回来了", at=now + 9000)]) == 1
    assert "我回来了" in texts(workspace)
    assert tables_naming(workspace, [MARKER]) == set()
    with workspace.store.read() as connection:
        assert (is_forgotten(connection, MEMBER), is_forgotten(connection, ALT)) == (False, True)


@pytest.mark.parametrize(
    ("about", "sources"),
    [
        ({"subject": MEMBER}, []),
        ({"author": MEMBER}, []),
        ({"place": Place(BOT, Scope.PRIVATE, MEMBER)}, []),
        ({}, [SourceMessage(1, 1, MEMBER)]),
    ],
)
def test_no_new_memory_of_them_is_kept(open_workspace, about, sources):
    workspace = open_workspace()
    forget(workspace, MEMBER)
    with pytest.raises(ForgottenError), workspace.store.write() as connection:
        add_memory(connection, Memory(**{"place": IN_GROUP, **about}, text=MARKER, time=START), sources)
    assert tables_naming(workspace) == set()


def test_a_later_exposure_does_not_name_them(open_workspace):
    workspace = open_workspace()
    store(workspace, history())
    forget(workspace, MEMBER)
    with workspace.store.write() as connection:
        record_exposure(connection, exposure_to_member(group(workspace)))
    assert [row.user_id for row in rows_of(workspace, exposures)] == [""]


def test_every_erasure_shows_in_the_count(open_workspace):
    workspace, seen = open_workspace(), []
    for user in (MEMBER, MEMBER, FRIEND):
        forget(workspace, user)
        with workspace.store.read() as connection:
            seen.append(erasure_count(connection))
    assert 0 < seen[0] < seen[1] < seen[2]


@pytest.mark.parametrize("user", [BOT, "", "a\0b", "x" * 129])
def test_our_own_bot_and_impossible_ids_are_refused(open_workspace, user):
    workspace = open_workspace()
    store(workspace, history())
    before = rows_of(workspace, messages)
    with pytest.raises(InputError):
        forget(workspace, user)
    assert rows_of(workspace, messages) == before


def test_a_backup_that_names_no_authors_goes_whole_in_any_group(open_workspace):
    workspace = open_workspace()
    populate(workspace)
    chat = group(workspace, "3")
    pair = {"trigger_text": "在吗", "reply_text": MARKER}
    entry = {"bot_id": BOT, "group_id": "1", "human_only": True, "direct_pairs": [pair]}
    (workspace.folder(chat) / "profiles.json").write_text(json.dumps([entry]))
    rebuild(workspace, chat)
    roll_back(workspace, chat, "v2")
    (workspace.folder(group(workspace)) / "backups" / "by-hand.json").write_text(MARKER, encoding="utf-8")

    assert forget(workspace, MEMBER)["backups"] == 2
    assert pinned(workspace, chat) == CURRENT
    assert_gone(workspace)


class Killed(BaseException):
    pass


@pytest.mark.parametrize("commits", range(1, 26, 3))
def test_the_next_sweep_finishes_an_erasure_that_was_cut_short(open_workspace, commits):
    workspace, made = open_workspace(), count()
    populate(workspace)

    def die(_connection):
        if next(made) == commits:
            raise Killed

    event.listen(Engine, "commit", die)
    try:
        with pytest.raises(Killed):
            forget(workspace, MEMBER)
    finally:
        event.remove(Engine, "commit", die)
    workspace.store.close()

    assert not sweep(workspace)[0].failures
    assert_gone(workspace)


def test_an_import_and_a_sweep_in_flight_leave_nothing(workspace):
    def keep_busy():
        for first in range(100, 160, 10):
            store(workspace, talk(10, first=first))
            assert not sweep(workspace)[0].failures

    with ThreadPoolExecutor() as pool:
        busy = pool.submit(keep_busy)
        forget(workspace, MEMBER)
        busy.result()
    assert_gone(workspace)


def test_a_restored_database_is_erased_again(open_workspace, home, tmp_path):
    workspace = open_workspace()
    populate(workspace)
    workspace.store.close()
    shutil.copytree(home.data, tmp_path / "backup")
    forget(workspace, MEMBER)
    workspace.store.close()
    shutil.copytree(tmp_path / "backup", home.data, dirs_exist_ok=True)
    assert tables_naming(workspace)

    finish_erasures(workspace)

    assert store(workspace, history()) == 0
    assert_gone(workspace)


READER = """
import sqlite3, sys, time
database = sqlite3.connect(sys.argv[1], isolation_level=None)
while True:
    database.execute("BEGIN").execute("SELECT count(*) FROM messages").fetchall()
    print(flush=True)
    time.sleep(float(sys.argv[2]))
    database.execute("COMMIT")
"""


@pytest.fixture
def start_reader(home):
    started = []

    def start(seconds_a_read):
        command = [sys.executable, "-c", READER, home.database_file, str(seconds_a_read)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE))
        started[-1].stdout.readline()

    yield start
    for reader in started:
        reader.kill()
        reader.communicate()


def test_the_log_is_emptied_while_another_process_keeps_reading(open_workspace, start_reader):
    workspace = open_workspace()
    populate(workspace)
    start_reader(0.3)
    forget(workspace, MEMBER)
    assert_gone(workspace)


def test_a_read_that_never_ends_is_reported(open_workspace, start_reader):
    workspace = open_workspace()
    start_reader(600)
    store(workspace, history())
    with pytest.raises(StoreError, match="keeps a read open"):
        workspace.store.purge_deleted(patience=0.2)


def test_no_page_of_a_much_rearranged_database_keeps_a_copy(open_workspace):
    workspace = open_workspace()
    for first in range(0, 1200, 40):
        store(workspace, [each for name in "12345" for each in talk(40, group=name, first=first)])
    forget(workspace, MEMBER)
    assert_gone(workspace)


def test_the_commands(insight, home, tmp_path):
    log = write_jsonl(tmp_path / "log.jsonl", [*talk(8), *exchanges(2, group="3", first=1)])
    assert "Nothing is stored" in insight("forget", MEMBER, status=1).stderr
    insight("import", log)
    insight("sweep")

    done = insight("forget", MEMBER, "--json", stdin="", env={"PYTHONPROFILEIMPORTTIME": "1"})

    assert done.rows[0]["messages"] == 6
    assert "pandas" not in done.stderr
    assert files_naming(home) == set()
    assert insight("forget", MEMBER, "--undo", "--json").rows == [{"opted_in": True}]
    assert insight("import", log, "--json").rows[0]["skipped"] == 30
