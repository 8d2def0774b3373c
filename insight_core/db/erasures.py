"""The list of erasures, and keeping those on it out of the record."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache

from sqlalchemy import Connection, case, func, select

from insight_core.base.files import digest
from insight_core.base.messages.model import RawMessage
from insight_core.base.messages.private import private_peer
from insight_core.db.database import upsert, wait_for_readers
from insight_core.db.schema.erasure import erasures

_LIST = select(erasures.c.account, erasures.c.through, erasures.c.opted_in).order_by(erasures.c.account)
_COUNT = select(func.sum(erasures.c.revision))


@dataclass(frozen=True, slots=True)
class Erasure:
    account: str
    through: int
    opted_in: bool = False

    def covers(self, time: float) -> bool:
        return not self.opted_in or time <= self.through


@lru_cache(maxsize=65_536)
def account_digest(user_id: str) -> str:
    return digest(f"erased:{user_id}".encode())


def pseudonym(user_id: str) -> str:
    """Stands for an erased member's id in what must outlast them: a ban, and the day's budget share."""
    return f"erased:{account_digest(user_id)}"


def read_erasures(connection: Connection) -> dict[str, Erasure]:
    return {row.account: Erasure(*row) for row in connection.execute(_LIST)}


def is_forgotten(connection: Connection, *user_ids: str) -> bool:
    """Whether any of them has been erased, and has not opted back in."""
    named = _LIST.where(erasures.c.account.in_({*map(account_digest, user_ids)}), ~erasures.c.opted_in)
    return connection.execute(named).first() is not None


def erasure_count(connection: Connection) -> int:
    """Rises as each erasure begins and ends. A process that sees it change drops what it holds in memory."""
    return int(connection.scalar(_COUNT) or 0)


def begin_erasure(connection: Connection, erasure: Erasure, user_id: str | None) -> None:
    """Once this commits, no writer is still acting on the list as it was."""
    wait_for_readers(connection, erasures)
    state = {"opted_in": erasure.opted_in, "user_id": user_id, "finished": False}
    insert = upsert(connection, erasures).values(asdict(erasure) | state | {"revision": 1})
    again = state | {"revision": erasures.c.revision + 1}
    connection.execute(insert.on_conflict_do_update(index_elements=["account"], set_=again))
    refuse_through(connection, [erasure.account], erasure.through)


def refuse_through(connection: Connection, accounts: Collection[str], time: int) -> None:
    later = case((erasures.c.through > time, erasures.c.through), else_=time)
    connection.execute(erasures.update().where(erasures.c.account.in_(accounts)).values(through=later))


def accounts_being_erased(connection: Connection) -> set[str]:
    return set(connection.scalars(select(erasures.c.user_id).where(erasures.c.user_id.is_not(None))))


def note_rows_gone(connection: Connection) -> None:
    named = erasures.update().where(erasures.c.user_id.is_not(None))
    connection.execute(named.values(user_id=None, revision=erasures.c.revision + 1))


def any_unfinished(connection: Connection) -> bool:
    return connection.execute(_LIST.where(~erasures.c.finished)).first() is not None


def note_finished(connection: Connection) -> None:
    connection.execute(erasures.update().where(~erasures.c.finished).values(finished=True))


def lift_erasure(connection: Connection, user_id: str, now: float) -> bool:
    """What they said before this second stays refused."""
    account = account_digest(user_id)
    lifting = erasures.update().filter_by(account=account, opted_in=False).values(opted_in=True)
    if lifted := bool(connection.execute(lifting).rowcount):
        refuse_through(connection, [account], int(now) - 1)
    return lifted


def is_erased(listed: Mapping[str, Erasure], time: float, *user_ids: str | None) -> bool:
    """Whether an erasure covers what any of them said at that time."""
    found = (listed.get(account_digest(user_id)) for user_id in user_ids if user_id)
    return any(erasure and erasure.covers(time) for erasure in found)


def without_forgotten(seen: Sequence[RawMessage], listed: Mapping[str, Erasure]) -> list[RawMessage]:
    """One chat's messages, less erased members' words, private chats and ids, and our replies to them."""
    peer = private_peer(seen[0].group_id)
    kept: list[RawMessage] = []
    refused: set[str] = set()
    for each in seen:
        if is_erased(listed, each.time, peer or each.user_id):
            refused.add(each.message_id)
            continue
        mentions = each.mentions and tuple(at for at in each.mentions if not is_erased(listed, each.time, at))
        if each.user_id != each.bot_id or (mentions == each.mentions and each.quote_id not in refused):
            each.mentions = mentions  # in place, since callers know a message by its identity
            kept.append(each)
    return kept
