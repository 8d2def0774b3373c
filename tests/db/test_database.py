import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from insight_core.base.errors import SettingsError, StoreError
from insight_core.db.database import HEAD_REVISION, alembic_config, database_url
from insight_core.db.schema import metadata
from insight_core.db.schema.chat import bots
from tests.support.chat import raw_message, write_jsonl


def test_migrations_build_exactly_the_schema(both_databases, open_workspace):
    options = {"version_table": "insight_version"}
    with open_workspace().store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []
        assert ScriptDirectory.from_config(alembic_config(connection)).get_current_head() == HEAD_REVISION


def test_processes_may_open_a_new_database_together(both_databases, insight, home, tmp_path):
    file = write_jsonl(tmp_path / "one.jsonl", [raw_message("早")])

    def run(number):
        # Only the database itself can order processes that share no folder.
        root = tmp_path / str(number) if "INSIGHT_DATABASE_URL" in os.environ else home.root
        return insight("import", file, "--json", env={"INSIGHT_HOME": str(root)}).rows[0]["stored"]

    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(run, range(3))) == [0, 0, 1]


def test_a_newer_database_is_refused(both_databases, open_workspace):
    with open_workspace().store.write() as connection:
        connection.execute(text("UPDATE insight_version SET version_num = '9999'"))
    with pytest.raises(StoreError, match="newer release"):
        open_workspace()


def test_a_refused_row_is_rolled_back_and_not_quoted(both_databases, open_workspace):
    store = open_workspace().store
    with pytest.raises(StoreError) as caught, store.write() as connection:
        connection.execute(bots.insert(), [{"bot_id": "private"}] * 2)
    assert "private" not in str(caught.value)
    with store.read() as connection:
        assert connection.execute(bots.select()).all() == []


def test_a_reader_neither_waits_for_a_writer_nor_sees_its_work(both_databases, open_workspace):
    store = open_workspace().store
    with store.write() as writer, store.read() as reader:
        writer.execute(bots.insert(), {"bot_id": "1"})
        assert reader.execute(bots.select()).all() == []


def test_a_file_that_is_no_database_is_named(home, open_workspace):
    home.data.mkdir()
    home.database_file.write_text("not a database\n" * 100)
    with pytest.raises(StoreError, match=r"insight\.db"):
        open_workspace()


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "mysql://u:hunter2@127.0.0.1/db",
        "postgresql://u:a@hunter2@127.0.0.1/db",
        "postgresql://u:a@127.0.0.1/hunter2@127.0.0.1/db",
        "sqlite://",
    ],
)
def test_a_bad_url_is_refused_without_its_password(url, home):
    with pytest.raises(SettingsError, match="database_url") as caught:
        database_url(url, home.database_file)
    assert "hunter2" not in str(caught.value)
