"""Made-up exposures."""

from dataclasses import replace
from itertools import count

from insight_core.db.exposures import record_exposure, settle
from insight_core.models.exposures import DeliverySource, Exposure, Outcome
from tests.support.chat import BOT, group

_turns = count()


def exposure(workspace, group_id="1", **changes):
    """A reply to member 20001, delivered now."""
    usual = Exposure(
        turn_id=f"turn{next(_turns)}",
        chat_id=group(workspace, group_id).id,
        bot_id=BOT,
        user_id="20001",
        day="2026-09-21",
        control=False,
        injection_types=("direct_example",),
        source_ids=("source",),
        delivery_source=DeliverySource.PROVIDER,
        message_ids=("reply",),
        delivered_at=workspace.clock(),
    )
    return replace(usual, **changes)


def deliver(workspace, group_id="1", **changes):
    delivered = exposure(workspace, group_id, **changes)
    with workspace.store.write() as connection:
        record_exposure(connection, delivered)
    return delivered


def do_harm(workspace, group_id="1", days=range(10)):
    """Settles twenty turns a day. Every third day is in control, and the others are half negative."""
    usual = exposure(workspace, group_id)
    with workspace.store.write() as connection:
        for day in days:
            for turn in range(20):
                control = day % 3 == 0
                each = replace(
                    usual, turn_id=f"turn{next(_turns)}", day=f"2026-09-{day + 1:02}", control=control
                )
                record_exposure(connection, each)
                settle(connection, each.turn_id, Outcome.NEUTRAL if control or turn % 2 else Outcome.NEGATIVE)
