import re

import pytest

from insight_core.admin.importers.importing import import_messages
from insight_core.base.messages.model import Speaker
from insight_core.db.chats import all_groups, find_chat
from insight_core.db.history import read_latest
from tests.admin.importers import exports
from tests.admin.importers.exports import FORMATS, GROUP, TALK, document, lines, read


def bring(workspace, path, **options):
    return import_messages(workspace, read(path, **options), lambda bad: pytest.fail(bad.cause))


def stored(workspace, chat_id=GROUP):
    with workspace.store.read() as connection:
        speakers = workspace.speakers(connection, chat_id)
        return read_latest(connection, find_chat(connection, chat_id), speakers, 100)


def test_overlapping_exports_in_any_format_store_each_message_once(both_databases, open_workspace, saved):
    workspace = open_workspace()
    assert bring(workspace, saved(exports.qq_text(TALK[:3])), group_id=GROUP).stored == 3
    assert bring(workspace, saved(FORMATS["onebot"](TALK[2:]))).stored == 4
    for name, write in FORMATS.items():
        report = bring(workspace, saved(write(TALK)), group_id=GROUP)
        assert report.duplicates == len(TALK), name
    messages = stored(workspace)
    assert [each.quoted_seq for each in messages] == [said.parent for said in TALK]
    assert {each.speaker for each in messages} == {Speaker.HUMAN}


def without_seconds(text):
    return re.sub(r"(\d{4})-0?(\d+)-(\d+) (\d\d:\d\d):\d\d", r"\1/\2/\3 \4", text)


def without_ids(text):
    return text.replace("message_id", "unused")


TABLE = exports.table(TALK)
RESAVED = {
    "same ids": (TABLE, without_seconds(TABLE)),
    "same ids, emoji lost": (TABLE, without_seconds(TABLE).replace("😀", "??")),
    "same ids, seconds shown as zero": (TABLE, re.sub(r"(:\d\d):\d\d", r"\1:00", TABLE)),
    "no ids": (without_ids(TABLE), without_seconds(without_ids(TABLE))),
    "another format": (FORMATS["telegram"](TALK), without_seconds(TABLE)),
    "qq text": (TABLE, without_seconds(exports.qq_text(TALK))),
}


@pytest.mark.parametrize("name", RESAVED)
@pytest.mark.parametrize("order", [1, -1])
def test_a_file_saved_again_without_seconds_stores_nothing_new(open_workspace, saved, name, order):
    workspace = open_workspace()
    reports = [bring(workspace, saved(content), group_id=GROUP) for content in RESAVED[name][::order] * 2]
    assert [report.stored for report in reports] == [len(TALK), 0, 0, 0]


def test_only_lost_seconds_make_a_minutes_repeats_one(both_databases, open_workspace, saved):
    workspace = open_workspace()

    def newly_stored(*clocks):
        rows = "".join(f"2026-01-05 {clock},20001,哈哈\n" for clock in clocks)
        return bring(workspace, saved(f"time,user_id,text\n{rows}"), group_id=GROUP).stored

    assert newly_stored("9:03:00") == 1
    assert newly_stored("9:03:30") == 1
    assert newly_stored("9:03", "9:03", "9:03", "9:04") == 2
    assert newly_stored("9:04:59", "9:05:00") == 1


def test_a_file_without_seconds_does_not_bring_a_recalled_message_back(open_workspace, saved):
    workspace = open_workspace()
    bring(workspace, saved(lines([*map(exports.event, TALK), recall(TALK[0])])))
    assert bring(workspace, saved(without_seconds(without_ids(TABLE)))).stored == 0


def recall(said):
    return exports.event(said) | {"post_type": "notice", "notice_type": "group_recall", "time": said.time + 5}


@pytest.mark.parametrize(
    "recalling",
    [
        lines([exports.event(TALK[0]), recall(TALK[0])]),
        document(exports.qq_header() | {"messages": [exports.qq_message(TALK[0]) | {"recalled": True}]}),
    ],
    ids=["onebot", "qq"],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_recalled_message_stays_gone(open_workspace, saved, recalling, order):
    workspace = open_workspace()
    for content in [recalling, exports.qq_text(TALK)][::order] * 2:
        bring(workspace, saved(content), group_id=GROUP)
    assert [each.time for each in stored(workspace)] == [said.time for said in TALK[1:]]


PRIVATE = {
    "telegram": document(exports.telegram_chat(TALK[:2], type="personal_chat", id=20002)),
    "qq": document(
        exports.qq_header(type="private", peerUin="20002")
        | {"messages": [*map(exports.qq_message, TALK[:2])]}
    ),
    "chatlab": exports.chatlab_lines(TALK[:2], type="private", ownerId="20001"),
    "onebot": lines(
        exports.event(said._replace(user="20002")) | {"message_type": "private"} for said in TALK[:2]
    ),
}


@pytest.mark.parametrize("name", PRIVATE)
def test_a_private_chat_is_stored_only_if_it_is_on_and_never_as_a_group(open_workspace, saved, name):
    path, options = saved(PRIVATE[name]), {"bot_id": "9", "group_id": GROUP}
    assert bring(open_workspace(), path, **options).unwanted == {"in private chats whose mode is off": 2}
    workspace = open_workspace(owner="20002")
    bring(workspace, path, **options)
    assert len(stored(workspace, "9/20002")) == 2
    with workspace.store.read() as connection:
        assert all_groups(connection) == []


def test_a_refused_file_stores_nothing_and_the_others_still_import(insight, saved):
    cut = saved(FORMATS["telegram"](TALK)[:-5], "cut.json")
    done = insight("import", cut, saved(FORMATS["qq-v5"](TALK)), "--json", status=1)
    assert f"{cut}: its JSON is cut off" in done.stderr
    assert "filed under the bot imported" in done.stderr
    assert [row["stored"] for row in done.rows] == [len(TALK)]


def test_a_forgotten_members_rows_are_counted_apart(insight, saved):
    path = saved(FORMATS["chatlab"](TALK))
    insight("import", path)
    insight("forget", "20003", "--yes")
    (row,) = insight("import", path, "--json").rows
    assert (row["forgotten"], row["duplicates"], row["skipped"]) == (3, 4, 7)


def test_threads_reads_any_format(insight, saved):
    rows = insight("threads", saved(FORMATS["telegram-account"](TALK)), "--json").rows
    assert (len(rows), rows[1]["parent_id"]) == (len(TALK), "1")
