import pytest
from sqlalchemy import create_engine, make_url, text

from insight_core.base.settings.editing import edit_settings
from insight_core.workspace import Workspace, store_url
from resources.instance.opening import open_instance

PASSWORD = "hunter2%secret"


@pytest.fixture
def url(home, postgres):
    address = make_url(postgres.new_database()).set(password=PASSWORD)
    return store_url(home, edit_settings(home, {"database_url": address.render_as_string(False)}))


def relations(url):
    engine = create_engine(url)
    with engine.connect() as connection:
        query = "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace"
        names = set(connection.scalars(text(query)))
    engine.dispose()
    return names


def test_one_setting_puts_dagster_on_postgresql_and_shows_no_password(home, url):
    with open_instance(home) as instance:
        instance.add_dynamic_partitions("groups", ["1:2"])
        assert "PostgresRunStorage" in instance.info_str()
        assert "hunter2" not in instance.info_str() + repr(instance.get_ref())
    written = [path for path in home.dagster.rglob("*") if path.is_file()]
    assert {path.name for path in written} == {"dagster.yaml"}
    assert not any("hunter2" in path.read_text() for path in written)


def test_no_table_index_or_sequence_of_ours_is_named_like_one_of_dagsters(home, url, postgres):
    open_instance(home).dispose()
    ours = store_url(home, edit_settings(home, {"database_url": postgres.new_database()}))
    Workspace.open(home).store.close()
    assert "runs" in relations(url) and "messages" in relations(ours)
    assert not relations(url) & relations(ours)


def test_an_operators_dagster_yaml_keeps_what_it_says(home, url):
    own = "# mine\nconcurrency:\n  runs:\n    max_concurrent_runs: 7"
    config = home.dagster / "dagster.yaml"
    home.dagster.mkdir()
    config.write_text(own)
    with open_instance(home) as instance:
        assert "PostgresRunStorage" in instance.info_str()
        assert "max_concurrent_runs: 7" in instance.info_str()
    assert config.read_text() == own

    config.write_text(f"storage:\n  sqlite:\n    base_dir: {home.root / 'elsewhere'}\n")
    with open_instance(home) as instance:
        assert "Postgres" not in instance.info_str()


def test_dagsters_own_command_finds_the_same_storage(insight, url):
    shown = insight("dagster", "instance", "info").stdout
    assert "PostgresRunStorage" in shown
    assert "hunter2" not in shown
