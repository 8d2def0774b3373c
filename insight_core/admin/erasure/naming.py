"""Checking whom an operator means, before anything is erased."""

import re

from sqlalchemy import Connection, select

from insight_core.base.errors import NotFoundError
from insight_core.base.messages.ids import check_user_id, numeric_order
from insight_core.base.text import fold, one_line
from insight_core.db.erasures import account_digest
from insight_core.db.opt_outs import read_refusals
from insight_core.db.schema.chat import messages
from insight_core.db.traces import known_accounts
from insight_core.workspace import Workspace

_ACCOUNT_NUMBER = re.compile("[1-9][0-9]*")
_MOST_NAMED = 10


def check_account(workspace: Workspace, typed: str) -> bool:
    """Returns whether the account is known. A number that nobody has or is called passes too, so that a
    member can be kept out before their first message.

    A nickname is never taken for its account: anyone can take another's, and an erasure cannot be undone.
    """
    check_user_id(typed)
    with workspace.store.read() as connection:
        if _is_known(connection, typed):
            return True
        bearers = _accounts_called(connection, typed)
    if bearers:
        listed = ", ".join(bearers[:_MOST_NAMED]) + ", …" * (len(bearers) > _MOST_NAMED)
        raise NotFoundError(f"There is no such account. That is the nickname of {listed}: give the user id.")
    if not _ACCOUNT_NUMBER.fullmatch(typed):
        raise NotFoundError("There is no such account, and nobody has that nickname. Nothing was changed.")
    return False


def _is_known(connection: Connection, user_id: str) -> bool:
    return (
        account_digest(user_id) in read_refusals(connection)
        or connection.scalar(select(messages.c.seq).filter_by(user_id=user_id).limit(1)) is not None
        or user_id in known_accounts(connection)
    )


def _accounts_called(connection: Connection, nickname: str) -> list[str]:
    """Now or before, in any chat, whatever the case or script. It reads every message's sender."""
    wanted = _spelling(nickname)
    senders = connection.execute(select(messages.c.user_id, messages.c.sender_name).distinct())
    found = {user_id for user_id, name in senders if wanted and _spelling(name) == wanted}
    return sorted(found, key=numeric_order)


def _spelling(name: str) -> str:
    return fold(one_line(name)).removeprefix("@")
