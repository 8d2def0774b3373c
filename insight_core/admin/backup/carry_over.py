"""What happened after a backup and must outlive a restore of it."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from insight_core.admin.backup.copying import copy_rows
from insight_core.db.database import insert_or_update
from insight_core.db.erasures import Erasure
from insight_core.db.schema.erasure import erased_names, erasures, opt_outs
from insight_core.db.schema.llm import llm_months, llm_usage
from insight_core.db.usage import lock_month, month_cost

_USAGE = llm_usage.c


def carry_spending(current: Connection, restored: Connection) -> None:
    """For each day and purpose, the side that counted more stands."""
    known = _totals(restored)
    for (day, purpose), total in _totals(current).items():
        if total > known.get((day, purpose), (0, 0)):
            those = (_USAGE.day == day) & (_USAGE.purpose == purpose)
            restored.execute(llm_usage.delete().where(those))
            copy_rows(current, restored, list(_USAGE), those)
    for month, cost in current.execute(select(llm_months)):
        lock_month(restored, month, max(0, cost - month_cost(restored, month)))


def carry_opt_outs(current: Connection, restored: Connection) -> None:
    """Whoever has asked since stays unrecorded, and an erased member's name stays known for one."""
    for table in (opt_outs, erased_names):
        insert_or_update(restored, table, [row._asdict() for row in current.execute(select(table))])


def carry_opt_ins(listed: Sequence[Erasure], restored: Connection) -> None:
    """Whoever has opted back in since is still recorded. A later entry of an account outranks an earlier."""
    for each in {each.account: each for each in listed}.values():
        if each.opted_in:
            older = (
                erasures.update().filter_by(account=each.account).where(erasures.c.through <= each.through)
            )
            restored.execute(older.values(opted_in=True, through=each.through))


def _totals(connection: Connection) -> dict[tuple[str, str], tuple[int, int]]:
    keys = (_USAGE.day, _USAGE.purpose)
    sums = select(*keys, func.sum(_USAGE.requests), func.sum(_USAGE.cost)).group_by(*keys)
    return {(day, purpose): (requests, cost) for day, purpose, requests, cost in connection.execute(sums)}
