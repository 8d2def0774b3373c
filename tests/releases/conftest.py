import gzip
import os
import shutil
from contextlib import closing
from zipfile import ZipFile

import psycopg2
import pytest

from tests.releases.stored import RELEASE


@pytest.fixture
def released_files(home):
    shutil.unpack_archive(RELEASE / "home.zip", home.root)
    shutil.copy(RELEASE / "backup.zip", home.root)  # other_backups.json names it
    return home


@pytest.fixture
def released_home(both_databases, released_files):
    """As the release left it, on each database: today's code has not yet opened it."""
    if both_databases == "postgresql":
        released_files.database_file.unlink()
        dump = gzip.decompress((RELEASE / "postgresql.sql.gz").read_bytes()).decode()
        with closing(psycopg2.connect(os.environ["INSIGHT_DATABASE_URL"])) as connection, connection:
            connection.cursor().execute(dump)
    return released_files


@pytest.fixture(scope="session")
def released_database(tmp_path_factory):
    """A copy that nothing migrates."""
    with ZipFile(RELEASE / "home.zip") as archive:
        return archive.extract("data/insight.db", tmp_path_factory.mktemp("released"))
