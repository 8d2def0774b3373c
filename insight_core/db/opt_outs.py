"""Members who asked to be forgotten where the bot sends no warning, and have not confirmed."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, select

from insight_core.db.database import insert_or_update
from insight_core.db.erasures import Erasure, account_digest, read_erasures
from insight_core.db.schema.erasure import opt_outs

_LIST = select(opt_outs).order_by(opt_outs.c.time, opt_outs.c.user_id)


@dataclass(frozen=True, slots=True)
class OptOut:
    user_id: str
    group_id: str
    time: int


def read_opt_outs(connection: Connection) -> dict[str, OptOut]:
    """By user id, oldest first."""
    return {row.user_id: OptOut(*row) for row in connection.execute(_LIST)}


def add_opt_out(connection: Connection, opt_out: OptOut) -> None:
    insert_or_update(connection, opt_outs, [asdict(opt_out)])


def remove_opt_outs(connection: Connection, user_ids: Collection[str]) -> int:
    return connection.execute(opt_outs.delete().where(opt_outs.c.user_id.in_(user_ids))).rowcount


def move_opt_outs(connection: Connection, chat_id: str, new_chat_id: str) -> None:
    connection.execute(opt_outs.update().filter_by(group_id=chat_id).values(group_id=new_chat_id))


def read_refusals(connection: Connection) -> dict[str, Erasure]:
    """Whose words are not to be stored: the list of erasures, and these members as if they were on it."""
    waiting = (
        Erasure(account_digest(each.user_id), each.time) for each in read_opt_outs(connection).values()
    )
    return read_erasures(connection) | {each.account: each for each in waiting}


def has_opted_out(connection: Connection, user_id: str) -> bool:
    """Erased or not."""
    refusal = read_refusals(connection).get(account_digest(user_id))
    return refusal is not None and not refusal.opted_in
