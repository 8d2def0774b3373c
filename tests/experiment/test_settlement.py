from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from insight_core.base.materialized import read_document
from insight_core.db.exposures import mark_negative
from insight_core.db.schema.experiment import exposures
from insight_core.experiment.breaker import BreakerView
from insight_core.experiment.verdicts import VERDICT_FILE, Verdict, fleet_verdict_file
from insight_core.models.exposures import Cause
from insight_core.pipeline.settlement import resume, settle_exposures, update_verdicts
from tests.support.chat import BOT, group, raw_message, store
from tests.support.exposures import deliver, do_harm

ASKER, OTHER, THIRD = "20001", "20002", "20003"


def outcomes(workspace):
    with workspace.store.read() as connection:
        return list(connection.scalars(select(exposures.c.outcome).order_by(exposures.c.delivered_at)))


def verdict_file(workspace, group_id="1"):
    return (
        workspace.home.group_folder(BOT, group_id) / VERDICT_FILE
        if group_id
        else fleet_verdict_file(workspace.home)
    )


def verdict(workspace, group_id="1"):
    return read_document(verdict_file(workspace, group_id), Verdict)


def said(text, user=ASKER, at=5, **more):
    return raw_message(text, user=user, at=at, **more)


THREE_OTHERS = [said(text, OTHER, at) for at, text in enumerate(["早", "吃了吗", "走了"], 1)]


@pytest.mark.parametrize("reply_is_stored", [True, False])
@pytest.mark.parametrize(
    ("after", "at_once", "in_the_end"),
    [
        ([], None, "neutral"),
        ([said("好的")], None, "follow_up"),
        ([said("好的", at=0)], None, "follow_up"),
        ([said("好的", quote="reply")], None, "follow_up"),
        ([said("好的", OTHER)], None, "neutral"),
        ([said("好的", at=91)], None, "neutral"),
        ([said("好的", mentions=(OTHER,))], None, "neutral"),
        ([said("闭嘴")], "negative", "negative"),
        ([said("好的"), said("不对，答非所问", at=6)], "negative", "negative"),
        ([said("别回", OTHER)], "negative", "negative"),
        ([said("shut up", OTHER, quote="reply")], "negative", "negative"),
        ([said("闭嘴", OTHER, mentions=(BOT,))], "negative", "negative"),
        ([said("哈哈", OTHER, 2), said("小鉴闭嘴", THIRD)], "negative", "negative"),
        ([said("闭嘴", OTHER)], None, "neutral"),
        ([said("哈哈", OTHER, 2), said("闭嘴")], None, "neutral"),
        ([said("答非所问", OTHER, quote="question")], None, "neutral"),
        ([said("别回", mentions=(OTHER,))], None, "neutral"),
        ([said("别回", "2854196310")], None, "neutral"),
        ([*THREE_OTHERS, said("别回", quote="reply")], "neutral", "neutral"),
    ],
)
def test_what_follows_a_reply_settles_it(workspace, clock, reply_is_stored, after, at_once, in_the_end):
    deliver(workspace)
    store(workspace, [said("在的", BOT, 0, id="reply")] * reply_is_stored + after)
    settle_exposures(workspace)
    assert outcomes(workspace) == [at_once]
    clock.now += 100
    settle_exposures(workspace)
    assert outcomes(workspace) == [in_the_end]


def test_one_rebuke_blames_one_reply(workspace, clock):
    deliver(workspace)
    deliver(workspace, message_ids=("second",), delivered_at=clock.now + 3)
    store(workspace, [said("别回")])
    clock.now += 100
    settle_exposures(workspace)
    assert outcomes(workspace) == ["neutral", "negative"]


def test_the_stored_reply_makes_up_for_a_skewed_clock(workspace, clock):
    deliver(workspace, delivered_at=clock.now + 40)
    store(workspace, [said("在的", BOT, 1, id="reply"), said("别回")])
    assert (settle_exposures(workspace), outcomes(workspace)) == (1, ["negative"])


def test_racing_settlers_and_vetoes_count_each_turn_once(both_databases, workspace, clock):
    turns = [deliver(workspace).turn_id for _ in range(40)]
    store(workspace, [said("好的")])
    clock.now += 100
    assert settle_exposures(workspace, limit=5) == 5

    def work(_):
        settle_exposures(workspace)
        for turn_id in turns[::4]:
            with workspace.store.write() as connection:
                mark_negative(connection, turn_id, Cause.RECALL)
        update_verdicts(workspace)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    update_verdicts(workspace)
    for arm in (verdict(workspace).injected, verdict(workspace, None).injected):
        assert (arm.turns, arm.follow_ups, arm.negatives) == (40, 30, 10)
        assert arm.negative_rate.low < arm.negative_rate.value == 0.25 < arm.negative_rate.high


def test_the_breaker_latches_until_it_is_resumed_afresh(both_databases, workspace, clock):
    in_flight = deliver(workspace)
    do_harm(workspace)
    update_verdicts(workspace)
    reason = verdict(workspace).reason
    do_harm(workspace, days=[3] * 5)
    update_verdicts(workspace)
    verdict_file(workspace).unlink()
    update_verdicts(workspace)
    assert (verdict(workspace).state, verdict(workspace).reason) == ("tripped", reason)

    assert resume(workspace, group(workspace))
    assert BreakerView(verdict_file(workspace)).allows_injection()
    with workspace.store.write() as connection:
        mark_negative(connection, in_flight.turn_id, Cause.VETO)
    do_harm(workspace, days=[1])
    update_verdicts(workspace)
    assert not resume(workspace, group(workspace))
    own, fleet = verdict(workspace), verdict(workspace, None)
    assert (own.state, own.injected.turns, own.control.turns) == ("collecting", 20, 0)
    assert (fleet.state, fleet.injected.turns, fleet.injected.group_days) == ("tripped", 141, 7)


def test_a_folder_that_cannot_be_written_holds_up_no_other(workspace):
    verdict_file(workspace).mkdir(parents=True)
    for name in "12":
        do_harm(workspace, name, [1])
    update_verdicts(workspace)
    assert verdict(workspace, "2").injected.turns == 20
    verdict_file(workspace).rmdir()
    update_verdicts(workspace)
    assert verdict(workspace).injected.turns == 20


def test_the_commands_inspect_and_resume(workspace, insight):
    do_harm(workspace)
    update_verdicts(workspace)
    rows = insight("experiment", "--json").rows
    assert [(row["group_id"], row["state"]) for row in rows] == [(None, "tripped"), ("1", "tripped")]
    assert "60 = 50.0%" in insight("experiment", "--group", "1").stdout
    assert "Group 1 is still stopped" in insight("resume").stdout
    insight("resume", "--group", "1")
    assert [verdict(workspace, name).state for name in ("1", None)] == ["collecting"] * 2
    assert "No group 9" in insight("resume", "--group", "9", status=1).stderr
