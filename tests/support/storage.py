"""Comparing stores, and looking inside backups."""

from zipfile import ZipFile, is_zipfile

from sqlalchemy import select

from insight_core.admin.backup.restoring import restore
from insight_core.db.schema import metadata
from tests.support.forgetting import SECRETS


def all_rows(workspace, *, but=()):
    with workspace.store.read() as connection:
        return {
            table.name: sorted(map(repr, connection.execute(select(table))))
            for table in metadata.sorted_tables
            if table.name not in but
        }


def restore_into(workspace, file):
    workspace.store.close()
    return restore(workspace.home, file, lambda: None)


def contents(file):
    with ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def archives_naming(home, secrets=SECRETS):
    archives = filter(is_zipfile, filter(lambda path: path.is_file(), home.root.rglob("*")))
    return {
        path.name
        for path in archives
        for name, content in contents(path).items()
        if any(secret.encode() in content + name.encode() for secret in secrets)
    }
