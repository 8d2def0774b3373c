"""Today's code on the released home and backup. README.md says what they hold."""

from zipfile import ZipFile

import pytest

from insight_core.db.database import HEAD_REVISION
from insight_core.db.schema.style import pairs
from tests.releases.stored import RELEASE, lost_rows
from tests.support.chat import BOT, exchanges, raw_message, store, sweep
from tests.support.forgetting import rows_of, texts

FORGOTTEN, OPTED_IN = "770077001", "770077002"
ERASED_AT = 97_199  # in seconds from START


def assert_it_behaves_as_it_did(insight, workspace):
    def sources(group, text):
        (row,) = insight("guidance", group, text, "--json").rows
        return row["sources"]

    assert "1:6" in sources(1, "今天加班好累")
    assert not {"1:3", "1:12"} & {*sources(1, "今天火锅好累，今天考试好累")}  # banned, and recalled
    history = insight("rollback", 2, "--list", "--json").rows
    assert [row["profile"] for row in history if row["in_use"]] == ["20260922151320"]

    found = insight("memory", "search", "团子和乌龟", "--group", 1, "--user", 20001, "--bot", BOT, "--json")
    assert [row["text"] for row in found.rows] == ["养了一只叫团子的猫"]  # and not the private tortoise

    again = [
        raw_message(f"{user} {when}", user=user, at=at, id=f"{user}{when}")
        for user in (FORGOTTEN, OPTED_IN)
        for when, at in {"before": ERASED_AT - 60, "after": ERASED_AT + 60}.items()
    ]
    store(workspace, again)
    assert texts(workspace) & {each.text for each in again} == {f"{OPTED_IN} after"}


def test_the_home_opens_whole(released_home, released_database, open_workspace, insight):
    workspace = open_workspace()
    assert workspace.store.revision() == HEAD_REVISION
    assert lost_rows(released_database, workspace) == {}
    assert_it_behaves_as_it_did(insight, workspace)


def test_the_backup_restores_whole(both_databases, home, released_database, open_workspace, insight):
    insight("restore", RELEASE / "backup.zip", "--yes")
    workspace = open_workspace()
    assert lost_rows(released_database, workspace, but=["progress"]) == {}  # a restore ends with a sweep
    with ZipFile(RELEASE / "backup.zip") as backup:
        for name in ("data/token", "data/reply_link_model.npz"):
            assert (home.root / name).read_bytes() == backup.read(name)
    assert_it_behaves_as_it_did(insight, workspace)


def test_learning_goes_on_and_pays_for_no_label_twice(released_home, open_workspace, insight, llm):
    workspace = open_workspace(llm=llm.settings)
    paid = {(row.trigger_text, row.reply_text) for row in rows_of(workspace, pairs) if row.labeller == "llm"}
    store(workspace, exchanges(9, first=200) + exchanges(1, group="new"))
    run, _ = sweep(workspace, everything=True)
    assert not run.failures
    asked = {(item["trigger"], item["reply"]) for request in llm.requests for item in request.items}
    assert paid and asked and not paid & asked

    profile = insight("show", 1, "--json").rows[0]
    replies = {pair["reply_text"] for pair in profile["direct_pairs"]}
    assert "慢慢来" in replies
    assert "下次一起" not in replies  # the ban also holds for the new chat


def test_a_comparison_notices_a_changed_value(released_files, released_database, open_workspace):
    workspace = open_workspace()
    with workspace.store.write() as connection:
        connection.exec_driver_sql("UPDATE glosses SET meaning = ''")
    assert lost_rows(released_database, workspace).keys() == {"glosses"}


@pytest.mark.usefixtures("released_files")
def test_dagster_sweeps_with_the_released_dagster_yaml(insight):
    insight("sweep", "--rebuild")
    assert [row["group_id"] for row in insight("status", "--json").rows if row["examples"]] == ["1", "2", "3"]
