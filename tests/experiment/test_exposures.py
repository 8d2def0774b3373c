from dataclasses import replace

import pytest
from sqlalchemy import select

from insight_core.db.exposures import exposure_of_message, last_delivery, mark_negative, settle
from insight_core.db.schema.experiment import exposure_days
from insight_core.models.exposures import Cause, DeliverySource, Outcome
from tests.support.chat import BOT
from tests.support.exposures import deliver

pytestmark = pytest.mark.usefixtures("both_databases")


def test_a_turn_is_recorded_once_and_found_by_any_bubble(workspace, clock):
    deliver(workspace, message_ids=("b",), delivered_at=1)
    first = deliver(workspace, message_ids=("b",))
    deliver(workspace, turn_id=first.turn_id, message_ids=("b", "a"), delivered_at=clock.now + 9)
    deliver(workspace, "2", message_ids=("b",), delivered_at=clock.now + 9)
    with workspace.store.read() as connection:
        found = [exposure_of_message(connection, first.chat_id, BOT, name) for name in "abc"]
        assert found == [replace(first, message_ids=("b", "a"))] * 2 + [None]
        latest = [last_delivery(connection, first.chat_id, BOT, source) for source in DeliverySource]
        assert latest == [clock.now, None, None]


@pytest.mark.parametrize("earlier", [None, *Outcome])
def test_a_veto_counts_once_whatever_came_before(workspace, earlier):
    turn_id = deliver(workspace).turn_id
    uncounted = deliver(workspace, injection_types=())
    with workspace.store.write() as connection:
        if earlier:
            settle(connection, turn_id, earlier)
        for each in (turn_id, turn_id, uncounted.turn_id, "unknown"):
            mark_negative(connection, each, Cause.VETO)
        assert not settle(connection, turn_id, Outcome.FOLLOW_UP)
        day = connection.execute(select(exposure_days)).one()
    assert (day.turns, day.follow_ups, day.negatives) == (1, 0, 1)
