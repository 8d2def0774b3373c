"""Moving a group or a bot to another id."""

import subprocess
import sys
from dataclasses import replace

import pytest

from insight_assets.launching import launcher
from insight_core.admin.erasure import forget
from insight_core.admin.rebinding import moving
from insight_core.admin.rebinding.moving import rebind_bot, rebind_group
from insight_core.admin.review import ban, pinned, roll_back
from insight_core.base.errors import InputError, NotFoundError
from insight_core.base.messages.model import Speaker
from insight_core.db.decisions import Decision, add_decision
from insight_core.db.exposures import record_exposure
from insight_core.db.extraction import Bookmark, save_bookmark
from insight_core.db.memories import add_memory
from insight_core.db.pairs import save_labels
from insight_core.db.schema import metadata
from insight_core.db.usage import Account, Amounts, charge
from insight_core.memory.layers.writing import adjust_relation
from insight_core.models.labels import Label, Labeller
from insight_core.models.memories import Memory, Place, Scope, SourceMessage
from insight_core.style.backups import list_backups, read_profile
from tests.support.chat import START, exchanges, group, raw_message, store, sweep
from tests.support.forgetting import exposure_to_member, files_naming, rows_of, tables_naming
from tests.support.postgres import free_port

OLD_BOT, NEW_BOT, OLD, NEW = "oldbot", "newbot", "oldgroup", "newgroup"

# A table with a bot, group or chat column needs an answer in insight_core/admin/rebinding/.
NAME_A_BOT_OR_GROUP = "aliases bookmarks bots chats decisions exposures llm_usage memories messages rulings"
OF_ERASURES = "erased_names opt_outs"  # tests/admin/erasure/test_remains.py moves them
FOLLOW_A_MERGE = "bookmarks gloss_sources glosses lexicon_progress memory_sources openings pairs progress"
OF_RECALLS = "retractions withdrawals"
PREVENT_A_MERGE = "breakers exposure_days"  # they exist only where there are exposures


def test_every_table_that_names_a_bot_or_a_group_is_covered():
    def is_concerned(column):
        return bool({"bot", "group", "chat", "place", "scope"} & set(column.name.split("_")))

    concerned = {table.name for table in metadata.sorted_tables if any(map(is_concerned, table.c))}
    covered = (
        f"{NAME_A_BOT_OR_GROUP} {OF_ERASURES} {FOLLOW_A_MERGE} {PREVENT_A_MERGE} {OF_RECALLS} former_bots"
    )
    assert concerned == set(covered.split())


def talk(count, group_id, bot=OLD_BOT, **more):
    seen = exchanges(count, group=group_id, **more)
    for each in seen:
        each.bot_id = bot
    return seen


def table(workspace, name):
    return rows_of(workspace, metadata.tables[name])


def state(workspace):
    files = {path: path.read_bytes() for path in workspace.home.groups.rglob("*.*")}
    return [rows_of(workspace, each) for each in metadata.sorted_tables], files


def live_in(workspace, group_id, bot, first=0):
    """A group with a backup, a ban, memories, a decision, usage and a bookmark; and a private chat."""
    store(workspace, talk(4, group_id, bot, first=first))
    store(workspace, [raw_message("在吗", group=f"{bot}/20001", bot=bot, at=first)])
    sweep(workspace)
    store(workspace, talk(4, group_id, bot, first=first + 4))
    sweep(workspace)
    chat, place = group(workspace, group_id), Place(bot, Scope.GROUP, group_id)
    ban(workspace, chat, [f"{group_id}:3"])
    with workspace.store.write() as connection:
        memory = Memory(place=place, subject="20001", text="喜欢火锅", time=START)
        add_memory(connection, memory, [SourceMessage(chat.id, 2, "20001")])
        adjust_relation(connection, Memory(place=place, subject="20001", text="", time=START), trust=1)
        cited = {"message_seqs": [2], "source_ids": [f"{group_id}:6"]}
        add_decision(
            connection,
            Decision(chat_id=chat.id, time=START, bot_id=bot, kind="reply", outcome="sent", **cited),
        )
        save_bookmark(connection, Bookmark(chat.id, bot, 0, 3))
        for chat_id in (group_id, f"{bot}/20001"):
            charge(connection, Account("2026-09-21", "reply", chat_id, "20001"), Amounts(requests=1))
    return chat


def expose(workspace, chat):
    exposure = replace(exposure_to_member(chat), bot_id=chat.bot_id, source_ids=(f"{chat.group_id}:6",))
    with workspace.store.write() as connection:
        record_exposure(connection, exposure)


@pytest.fixture
def workspace(open_workspace):
    workspace = open_workspace()
    live_in(workspace, OLD, OLD_BOT)
    return workspace


@pytest.mark.usefixtures("both_databases")
def test_nothing_is_left_under_the_old_ids_and_nothing_is_lost(open_workspace):
    workspace = open_workspace()
    chat = live_in(workspace, OLD, OLD_BOT)
    expose(workspace, chat)
    pin = roll_back(workspace, chat)
    assert tables_naming(workspace, [OLD, OLD_BOT]) == set(NAME_A_BOT_OR_GROUP.split())
    sizes = {name: len(table(workspace, name)) for name in metadata.tables}
    examples = (workspace.folder(chat) / "examples.jsonl").read_text("utf-8")

    rebind_group(workspace, OLD, NEW)
    rebind_bot(workspace, OLD_BOT, NEW_BOT)

    assert tables_naming(workspace, [OLD, OLD_BOT]) == {"former_bots"}
    assert {name: len(table(workspace, name)) for name in metadata.tables} == sizes | {"former_bots": 1}
    moved = group(workspace, NEW)
    folder = workspace.folder(moved)
    assert list(workspace.home.groups.glob("*/*")) == [folder]
    assert (folder / "examples.jsonl").read_text("utf-8") == examples.replace(OLD, NEW).replace(
        OLD_BOT, NEW_BOT
    )
    assert pinned(workspace, moved) == pin == list_backups(folder)[-1].stamp
    with workspace.store.read() as connection:
        assert workspace.speakers(connection, NEW).of(OLD_BOT) is Speaker.OWN_BOT
    assert files_naming(workspace.home, [OLD, OLD_BOT]) <= {"insight.db", "insight.db-wal"}


@pytest.mark.usefixtures("both_databases")
def test_overlapping_groups_and_bots_merge_without_duplicates(open_workspace):
    workspace = open_workspace()
    old, new = live_in(workspace, OLD, OLD_BOT), live_in(workspace, NEW, NEW_BOT, first=5)
    with workspace.store.write() as connection:
        save_labels(connection, old.id, {24: Label(False, False)}, Labeller(Labeller.LLM, "model", "prompt"))

    rebind_group(workspace, OLD, NEW)
    rebind_bot(workspace, OLD_BOT, NEW_BOT)
    sweep(workspace)

    assert tables_naming(workspace, [OLD, OLD_BOT]) == {"former_bots"}
    stored = table(workspace, "messages")
    said = {row.seq: row.text for row in stored if row.chat_id == new.id}
    assert sorted(said.values()) == sorted(each.text for each in exchanges(13))
    assert len(stored) - len(said) == 2  # both private chats, as one
    pairs = table(workspace, "pairs")
    assert len(pairs) == 13
    assert all((said[p.trigger_seq], said[p.reply_seq]) == (p.trigger_text, p.reply_text) for p in pairs)
    assert [p.reply_seq for p in pairs if p.labeller == Labeller.LLM] == [9]
    banned = [row.subject for row in table(workspace, "rulings") if row.kind == "banned_example"]
    assert {said[int(each.partition(":")[2])] for each in banned} == {"辛苦了", "早点休息"}
    assert {said[row.seq] for row in table(workspace, "memory_sources")} == {"今天火锅好累", "今天电影好累"}
    held = [row for row in table(workspace, "memories") if row.closed_at is None]
    assert sorted(row.attributes.get("trust", 0) for row in held) == [0, 2]
    assert [row.requests for row in table(workspace, "llm_usage")] == [2, 2]
    assert len(table(workspace, "decisions")) == 2
    for backup in list_backups(workspace.folder(new)):
        for pair in read_profile(backup.path).direct_pairs:
            assert said[int(pair.source_example_id.partition(":")[2])] == pair.reply_text


@pytest.mark.parametrize(("prepare", "reason"), [(expose, "two experiments"), (roll_back, "rolled back")])
def test_a_merge_that_cannot_be_right_changes_nothing(workspace, prepare, reason):
    live_in(workspace, NEW, OLD_BOT, first=20)
    prepare(workspace, group(workspace, OLD))
    before = state(workspace)
    with pytest.raises(InputError, match=reason):
        rebind_group(workspace, OLD, NEW)
    assert state(workspace) == before


def test_bad_requests_are_refused(workspace, open_workspace):
    for move, old in ((rebind_group, OLD), (rebind_bot, OLD_BOT)):
        with pytest.raises(NotFoundError):
            move(workspace, "unknown", NEW)
        for new in ("../elsewhere", old.upper()):
            with pytest.raises(InputError):
                move(workspace, old, new)
    with pytest.raises(InputError, match="Rename or copy"):
        rebind_group(open_workspace(groups={OLD: {"blocklist": ["火锅"]}}), OLD, NEW)


def crash_after(step, workspace, monkeypatch):
    real = getattr(moving, step)

    def cut_short(*arguments, **options):
        real(*arguments, **options)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(moving, step, cut_short)
        rebind_group(workspace, OLD, NEW)


@pytest.mark.parametrize("step", ["copy_folder", "rebuild_under_lock"])
def test_a_second_call_finishes_what_a_crash_left(workspace, monkeypatch, step):
    stamps = [backup.stamp for backup in list_backups(workspace.folder(group(workspace, OLD)))]
    crash_after(step, workspace, monkeypatch)
    rebind_group(workspace, OLD, NEW)
    (folder,) = workspace.home.groups.glob("*/*")
    assert [backup.stamp for backup in list_backups(folder)] == stamps
    assert read_profile(folder / "profiles.json").group_id == NEW


@pytest.mark.parametrize("step", ["copy_folder", "rebuild_under_lock"])
def test_erasure_reaches_what_a_crash_left(workspace, monkeypatch, step):
    crash_after(step, workspace, monkeypatch)
    forget(workspace, "20001")
    assert files_naming(workspace.home, ["今天火锅好累"]) == set()


def test_the_command_waits_for_serve_to_stop_and_moves_the_partitions(workspace, insight, home):
    insight("sweep", "--rebuild")
    command = [sys.executable, "-m", "insight_cli", "serve", "--port", str(free_port())]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            assert (
                "`insight serve` is running" in insight("rebind", "--bot", OLD_BOT, NEW_BOT, status=1).stderr
            )
        finally:
            server.kill()
    insight("rebind", "--bot", OLD_BOT, NEW_BOT)
    with launcher(home) as dagster:
        assert dagster.instance.get_dynamic_partitions("groups") == [f"{NEW_BOT}:{OLD}"]
        assert dagster.instance.get_dynamic_partitions("bots") == [NEW_BOT]
    assert [row["bot_id"] for row in insight("sweep", "--json").rows] == [NEW_BOT]
