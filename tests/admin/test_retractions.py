"""A recalled message and the copies of it that come later. The chat is model-written."""

from dataclasses import replace

import pytest

from insight_core.admin.backup.backups import back_up
from insight_core.admin.importers.importing import import_messages
from insight_core.admin.memories import changing_memory, find_memories
from insight_core.admin.pallas.importing import import_folder
from insight_core.admin.rebinding.moving import rebind_bot, rebind_group
from insight_core.admin.retractions import finish_retractions, retract
from insight_core.base.messages.events import RecallEvent
from insight_core.db.database import sqlite_files
from insight_core.db.memories import add_memory
from insight_core.memory.events import correct, discard
from insight_core.memory.forgetting import portrait_file
from insight_core.models.memories import Memory, Place, Scope, SourceMessage
from insight_core.pipeline.memory.portraits import write_portraits
from tests.admin.pallas.test_folders import examples, folder_of  # noqa: F401
from tests.support.chat import BOT, TRIGGERS, exchanges, group, raw_message, store, sweep
from tests.support.forgetting import tables_naming, texts
from tests.support.storage import restore_into

WORDS, KEPT = TRIGGERS[0], TRIGGERS[1]
SAID = exchanges(1)[1]


@pytest.fixture
def workspace(open_workspace, llm):
    return open_workspace(llm=llm.settings)


def notice(said):
    return RecallEvent(said.bot_id, said.group_id, said.message_id, said.time + 30)


def recall(workspace, said=SAID):
    retract(workspace, said.group_id, [notice(said)])
    finish_retractions(workspace)


def learn(workspace, group_id="1", rename=lambda each: each):
    """The words end up in a message, the bot's repeat, a memory, the profile and an earlier profile."""
    repeat = raw_message(f"原来{WORDS}啊", user=BOT, at=9, group=group_id)
    for part in ([*exchanges(4, group=group_id), repeat], exchanges(2, first=4, group=group_id)):
        store(workspace, [*map(rename, part)])
        sweep(workspace)
    memory = Memory(place=Place(BOT, Scope.GROUP, group_id), subject="20001", text=WORDS, time=SAID.time)
    with workspace.store.write() as connection:
        add_memory(connection, memory, [SourceMessage(group(workspace, group_id).id, 2, "20001")])
    assert {"messages", "pairs", "memories", "profiles.json"} <= holders(workspace, WORDS)


def holders(workspace, words):
    files = filter(lambda path: path.is_file(), workspace.home.groups.rglob("*"))
    return tables_naming(workspace, [words]) | {
        path.name for path in files if words.encode() in path.read_bytes()
    }


def assert_gone(workspace, words=WORDS):
    assert holders(workspace, words) == set()
    sweep(workspace, everything=True)
    assert holders(workspace, words) == set()
    assert "profiles.json" in holders(workspace, KEPT)


def test_a_restore_leaves_the_words_gone(both_databases, workspace):
    learn(workspace)
    file = back_up(workspace)
    recall(workspace)
    restore_into(workspace, file)
    assert_gone(workspace)


@pytest.mark.parametrize("mishap", ["database lost", "list lost", "list torn", "group moved", "bot moved"])
def test_a_restore_leaves_them_gone_whatever_happened_since(workspace, home, mishap):
    learn(workspace)
    file, said = back_up(workspace), SAID
    if mishap == "group moved":
        rebind_group(workspace, "1", "9")
        said = replace(SAID, group_id="9")
    elif mishap == "bot moved":
        rebind_bot(workspace, BOT, "10009")
        said = replace(SAID, bot_id="10009")
    elif mishap == "list torn":
        home.retraction_list.write_text('{"chat_key": "a')
    recall(workspace, said)
    workspace.store.close()
    for path in [home.retraction_list] if mishap == "list lost" else sqlite_files(home.database_file):
        path.unlink()
    restore_into(workspace, file)
    assert_gone(workspace)


@pytest.mark.parametrize("before", [0, 1], ids=["in a new group", "in a known group"])
def test_an_older_export_does_not_bring_them_back(both_databases, workspace, before):
    store(workspace, exchanges(before, first=50))
    import_messages(workspace, [notice(SAID)], pytest.fail)
    log = [*exchanges(8), raw_message(f"原来{WORDS}啊", user=BOT, at=9)]
    for export in (log, [replace(each, message_id=f"x{each.message_id}", quote_id=None) for each in log]):
        import_messages(workspace, export, pytest.fail)
        assert_gone(workspace)


def test_a_recall_names_only_its_own_chat_and_account(workspace):
    recall(workspace)
    store(
        workspace, [replace(SAID, group_id="2", text="别的群"), replace(SAID, bot_id="10002", text="别的号")]
    )
    assert texts(workspace) == {"别的群", "别的号"}


def test_a_sweep_finishes_a_recall_that_was_cut_short(workspace):
    learn(workspace)
    retract(workspace, "1", [notice(SAID)])
    sweep(workspace)
    assert_gone(workspace)


@pytest.mark.parametrize("case", ["reply unseen", "trigger unseen", "spoke again", "example first", "twin"])
def test_a_pallas_example_does_not_serve_them(workspace, folder_of, case):  # noqa: F811
    _, trigger, reply = exchanges(1)
    rows = examples(8)
    rows[0]["reply_text"] = reply.text = "先喝口热汤"
    said = reply if case in {"reply unseen", "example first"} else trigger
    folder = folder_of(rows)
    if case in {"example first", "twin"}:
        import_folder(workspace, folder, pytest.fail)
        assert "profiles.json" in holders(workspace, said.text)
    stored = {
        "trigger unseen": [reply],
        "spoke again": [trigger, raw_message("打错了", user=trigger.user_id, at=3)],
        "twin": [trigger],
    }
    store(workspace, stored.get(case, []))
    recall(workspace, said)
    import_folder(workspace, folder, pytest.fail)
    assert_gone(workspace, said.text)


@pytest.mark.parametrize("knows", ["1", "2"], ids=["the old group", "the new group"])
@pytest.mark.parametrize("case", ["same ids", "other ids", "notice only"])
def test_a_merge_keeps_what_either_side_knows_as_recalled_gone(workspace, knows, case):
    def other_ids(each):
        return replace(each, message_id=f"x{each.message_id}", quote_id=each.quote_id and f"x{each.quote_id}")

    learn(workspace, "2" if knows == "1" else "1", other_ids if case == "other ids" else lambda each: each)
    store(workspace, exchanges(1, group=knows, first=50 if case == "notice only" else 0))
    recall(workspace, replace(SAID, group_id=knows))
    rebind_group(workspace, "1", "2")
    assert_gone(workspace)


@pytest.fixture
def portrait(workspace, home):
    """Of someone with two memories."""
    with workspace.store.write() as connection:
        for text in ("住在合肥", "养了橘猫"):
            about = {"subject": "20001", "text": text, "time": workspace.clock(), "pinned": True}
            add_memory(connection, Memory(place=Place(BOT, Scope.GROUP, "1"), **about))
    write_portraits(workspace, BOT)
    return portrait_file(home, BOT, "20001")


def test_a_memory_deleted_in_the_console_leaves_the_portrait(portrait, start_live):
    assert start_live().http.post("/console/memories/1/delete", data={}).status_code == 303
    assert ("合肥" in portrait.read_text("utf-8"), "橘猫" in portrait.read_text("utf-8")) == (False, True)


def test_a_memory_deleted_by_command_leaves_the_portrait(portrait, insight):
    insight("memory", "delete", 2)
    assert ("合肥" in portrait.read_text("utf-8"), "橘猫" in portrait.read_text("utf-8")) == (True, False)


def test_a_portrait_follows_a_correction_and_goes_with_the_last_memory(portrait, workspace):
    with changing_memory(workspace, 1) as connection:
        correct(connection, 1, "住在青岛", workspace.clock())
    assert ("合肥" in portrait.read_text("utf-8"), "青岛" in portrait.read_text("utf-8")) == (False, True)
    for memory in find_memories(workspace):
        with changing_memory(workspace, memory.id) as connection:
            discard(connection, memory.id)
    assert not portrait.exists()
