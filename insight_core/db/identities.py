"""Linking the accounts of one person. Memories stay filed by account, so a link can be undone."""

from collections.abc import Iterable
from uuid import uuid4

from sqlalchemy import Connection

from insight_core.db.memories import accounts_of
from insight_core.db.schema.memory import identities


def link_accounts(connection: Connection, user_ids: Iterable[str]) -> list[str]:
    """Returns all of the person's accounts, those linked earlier too."""
    accounts = sorted({account for user_id in user_ids for account in accounts_of(connection, user_id)})
    unlink_accounts(connection, accounts)
    person = uuid4().hex
    connection.execute(identities.insert(), [{"user_id": account, "person": person} for account in accounts])
    return accounts


def unlink_accounts(connection: Connection, user_ids: Iterable[str]) -> None:
    connection.execute(identities.delete().where(identities.c.user_id.in_(list(user_ids))))
