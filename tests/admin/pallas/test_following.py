"""Following a real PostgreSQL table."""

from contextlib import closing

import psycopg2
import pytest

from insight_assets.launching import launcher
from insight_core.admin.erasure import forget
from insight_core.admin.pallas import table
from insight_core.admin.pallas.following import pull
from insight_core.db.schema.chat import messages
from insight_core.db.schema.pallas import pallas_gaps
from tests.support.chat import START, exchanges
from tests.support.forgetting import rows_of, texts
from tests.support.pipeline import Pipeline
from tests.support.postgres import free_port

OLD_TABLE = """CREATE TABLE message (id bigserial PRIMARY KEY,
    group_id bigint NOT NULL, user_id bigint NOT NULL,
    bot_id bigint NOT NULL, time bigint NOT NULL, raw_message text NOT NULL, plain_text text NOT NULL)"""
MIGRATION = "ALTER TABLE message ADD sender_name text, ADD message_id bigint, ADD reply_to_message_id bigint"


class Recorder:
    def __init__(self, url):
        self.url = url
        self.connection = psycopg2.connect(url)

    def run(self, statement, values=None, *, commit=True):
        self.connection.cursor().execute(statement, values)
        if commit:
            self.connection.commit()

    def add(self, text, at=0, *, commit=True, **columns):
        row = {"group_id": 1, "user_id": 20001, "bot_id": 10001, "time": START + at} | columns
        row |= {"raw_message": text, "plain_text": text}
        self.run(f"INSERT INTO message ({', '.join(row)}) VALUES %s", [tuple(row.values())], commit=commit)

    def add_exchanges(self, count):
        self.run(MIGRATION)
        for each in exchanges(count):
            ids = {"message_id": each.message_id, "reply_to_message_id": each.quote_id}
            self.add(each.text, each.time - START, user_id=each.user_id, **ids)

    def close(self):
        self.connection.close()


@pytest.fixture
def pallas(postgres):
    with closing(Recorder(postgres.new_database())) as recorder:
        recorder.run(OLD_TABLE)
        yield recorder


@pytest.fixture
def workspace(open_workspace, pallas):
    return open_workspace(pallas={"database_url": pallas.url})


def test_each_message_is_stored_once_from_an_old_table_and_a_migrated_one(
    both_databases, workspace, pallas, monkeypatch
):
    monkeypatch.setattr(table, "PAGE_ROWS", 2)
    for text, at in (("早", 0), ("早", 0), ("吃了吗", 9)):
        pallas.add(text, at)
    assert pull(workspace).stored == 2
    pallas.run(MIGRATION)
    pallas.add("[CQ:at,qq=20002]来", 20, message_id=7)
    pallas.add("[CQ:at,qq=20002]来", 21, message_id=91, bot_id=10002)
    pallas.add("没有编号", 30)
    assert [pull(workspace).stored, pull(workspace).stored] == [2, 0]
    assert sorted(row.text for row in rows_of(workspace, messages)) == ["吃了吗", "早", "来", "没有编号"]


def test_a_row_that_commits_days_late_with_a_lower_id_is_not_skipped(workspace, pallas, clock):
    with closing(Recorder(pallas.url)) as slow:
        slow.add("迟到", 1, commit=False)
        pallas.add("先到", 2)
        for _ in range(3):
            pull(workspace)
            clock.now += 2 * 86400
        assert texts(workspace) == {"先到"}
        slow.connection.commit()
    assert pull(workspace).stored == 1
    assert rows_of(workspace, pallas_gaps) == []


def test_a_table_that_starts_again_is_read_again(workspace, pallas):
    pallas.add("一", 1)
    pallas.add("二", 2)
    pull(workspace)
    pallas.run("TRUNCATE message RESTART IDENTITY")
    pallas.add("三", 3)
    assert pull(workspace).stored == 1


def test_forgotten_members_and_bad_rows_stay_out(workspace, pallas):
    forget(workspace, "20002")
    pallas.add("别记我", user_id=20002)
    pallas.add("时间坏了", time=-5)
    pallas.add("好的")
    (problem,) = pull(workspace).problems
    assert "id 2: time" in problem
    assert texts(workspace) == {"好的"}


def test_the_source_is_read_in_a_read_only_transaction(workspace, pallas):
    pallas.add("你好")
    pallas.run(
        "ALTER TABLE message RENAME TO kept; CREATE VIEW message AS "
        "SELECT *, current_setting('transaction_read_only') AS sender_name FROM kept"
    )
    pull(workspace)
    assert [row.sender_name for row in rows_of(workspace, messages)] == ["on"]


def test_sweep_pulls_into_an_empty_home_and_goes_on_without_the_source(pallas, insight):
    pallas.add_exchanges(4)
    (row,) = insight("sweep", "--json", env={"INSIGHT_PALLAS__DATABASE_URL": pallas.url}).rows
    assert row["messages"] == 12
    down = f"postgresql://pallas:hunter2@127.0.0.1:{free_port()}/pallas"
    complaint = insight("sweep", env={"INSIGHT_PALLAS__DATABASE_URL": down}).stderr
    assert "Could not follow Pallas-Bot" in complaint
    assert "hunter2" not in complaint


def test_the_scheduled_sweep_pulls_first(pallas, home, monkeypatch):
    monkeypatch.setenv("INSIGHT_PALLAS__DATABASE_URL", pallas.url)
    pallas.add_exchanges(4)
    with launcher(home) as opened:
        (run,) = Pipeline(home, opened.instance).tick_schedule("sweep_schedule")
    assert run.success
    assert (home.group_folder("10001", "1") / "profiles.json").exists()
