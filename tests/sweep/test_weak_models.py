"""A labelling model that misjudges, garbles or never answers is set aside, and its groups still learn."""

import json
import threading

import pytest

from insight_core.admin.health.examining import examine
from insight_core.base.clock import DAY, HOUR
from insight_core.db.schema.style import pairs
from insight_core.pipeline.checks import CHECKS
from insight_core.style.label_check import check_pairs
from tests.support.chat import TRIGGERS, exchanges, group, store, sweep
from tests.support.learned import counts, status
from tests.support.scripted_llm import Response, accept_all, completion, label, labels

IS_REPLY = {pair.trigger_text: pair.is_reply for pair in check_pairs()}


@pytest.fixture
def filled(open_workspace, llm):
    def fill(*sizes, label_budget=600, **endpoint):
        workspace = open_workspace(llm=llm.settings | endpoint, budget={"label": label_budget})
        for number, size in enumerate(sizes, 1):
            store(workspace, exchanges(size, group=str(number)))
        return workspace

    return fill


def rejection(item):
    return {"id": item["id"], "is_reply_pair": False}


def answering(answer):
    return lambda request: labels(map(answer, request.items))


def knowing_the_check(accepts, slips=0):
    """It is wrong on `slips` of the bundled pairs, and judges a group's by `accepts`."""
    said = {trigger: truth != (place < slips) for place, (trigger, truth) in enumerate(IS_REPLY.items())}
    return answering(
        lambda item: label(item) if said.get(item["trigger"], accepts(item)) else rejection(item)
    )


def half(item):
    return item["trigger"] in TRIGGERS[::2]


def checks(llm):
    return sum(request.items[0]["trigger"] in IS_REPLY for request in llm.requests)


def warnings(workspace):
    return [each.detail for each in examine(workspace).problems if each.key == "endpoint:labels"]


def labellers(workspace, group_id="1"):
    lines = (workspace.folder(group(workspace, group_id)) / "examples.jsonl").read_bytes().splitlines()
    return {json.loads(line)["label"]["labeller"] for line in lines}


WEAK = {
    "rejects": answering(rejection),
    "finds nothing transferable": answering(lambda item: label(item, transferable=False)),
    "passes the check, yet rejects": knowing_the_check(lambda _: False),
    "invents words": answering(lambda item: label(item, action="hug")),
    "writes prose": lambda _: completion("这些都是很好的回复。"),
    "has no list": lambda _: completion('{"items": "none"}'),
    "is cut off": lambda _: completion('{"items":[{"id":', "length"),
}


@pytest.mark.parametrize("kind", WEAK)
def test_a_group_learns_in_the_same_sweep_as_it_would_with_no_model(filled, open_workspace, llm, kind):
    workspace = filled(24)
    llm.script = WEAK[kind]
    run, _ = sweep(workspace)
    assert (status(workspace)["state"], run.failures) == ("model set aside", {})
    assert len(llm.requests) <= 5
    assert "set aside" in warnings(workspace)[0]
    assert "set aside" in CHECKS[0].run(workspace, group(workspace))
    local = open_workspace()
    store(local, exchanges(24, group="2"))
    sweep(local)
    assert counts(local, "1") == counts(local, "2")
    assert labellers(local) == {"local"}


def test_a_model_that_times_out_is_stood_in_for_until_it_answers(filled, llm):
    workspace, over = filled(8, timeout_seconds=0.05), threading.Event()
    llm.script = lambda request: over.wait(60) and accept_all(request)
    sweep(workspace)
    over.set()
    assert labellers(workspace) == {"local"}
    assert "no answer within 0.05 s" in warnings(workspace)[0]
    sweep(patient := filled())
    assert (labellers(patient), status(patient)["state"], warnings(patient)) == ({"llm"}, "learning", [])


def test_garbled_answers_waste_five_requests_lose_no_pair_and_void_no_rejection(filled, llm):
    workspace = filled(8)
    llm.script = knowing_the_check(half)
    sweep(workspace)
    filled(0, *[8] * 6)
    llm.script, llm.requests = WEAK["has no list"], []
    sweep(workspace, everything=True)
    assert (len(llm.requests), status(workspace, "7")["state"]) == (5, "model set aside")
    llm.script = knowing_the_check(lambda _: True)
    sweep(workspace)
    assert {counts(workspace, name) for name in "234567"} == {(8, 0, 0)}
    assert (status(workspace)["rejected"], status(workspace)["state"]) == (4, "learning")


@pytest.mark.parametrize("label_budget", [1, 2, 600])
def test_rejections_erase_no_local_example(both_databases, filled, open_workspace, llm, label_budget):
    workspace = filled(24, label_budget=label_budget)
    sweep(open_workspace())
    before = counts(workspace)
    llm.script = WEAK["rejects"]
    sweep(workspace)
    assert before[0] and counts(workspace) == before
    assert len(llm.requests) == min(label_budget, 2)


def test_a_quiet_group_gets_back_what_was_rejected_before_the_model_was_found_out(filled, llm):
    workspace = filled(3)
    llm.script = WEAK["rejects"]
    sweep(workspace)
    assert counts(workspace)[0] == 0
    store(workspace, exchanges(8, group="2"))
    sweep(workspace)
    sweep(workspace)
    assert labellers(workspace) == {"local"}


@pytest.mark.parametrize(("slips", "state"), [(0, "learning"), (1, "learning"), (2, "model set aside")])
def test_the_check_forgives_one_slip(filled, llm, slips, state):
    workspace = filled(24)
    llm.script = knowing_the_check(half, slips)
    sweep(workspace)
    assert (status(workspace)["state"], checks(llm)) == (state, 1)


def test_a_good_model_is_checked_once_a_week_within_its_batch_size(filled, llm, clock):
    workspace = filled(batch_size=4)
    llm.script = knowing_the_check(half)
    for week_part, (days, requests) in enumerate([(0, 2), (6, 2), (1, 4)]):
        clock.now += days * DAY
        store(workspace, exchanges(16, group=str(week_part)))
        sweep(workspace)
        assert checks(llm) == requests
    assert {len(request.items) for request in llm.requests} == {4}
    assert (status(workspace)["rejected"], warnings(workspace)) == (8, [])


def test_a_check_that_meets_an_outage_is_not_failed(filled, llm):
    workspace, good = filled(16), knowing_the_check(half)
    llm.script = lambda request: Response(b"", 503) if checks(llm) else good(request)
    sweep(workspace)
    assert (checks(llm), status(workspace)["rejected"], warnings(workspace)) == (3, 8, [])


def test_a_model_that_is_set_aside_costs_one_request_a_day_until_it_passes(filled, llm, clock):
    workspace = filled(24)
    llm.script = WEAK["rejects"]
    sweep(workspace)
    clock.now += 23 * HOUR
    assert sweep(workspace)[1] == []
    store(workspace, exchanges(8, group="2"))
    sweep(workspace)
    assert (len(llm.requests), labellers(workspace, "2")) == (2, {"local"})
    clock.now += HOUR
    sweep(workspace)
    assert (len(llm.requests), checks(llm)) == (3, 2)
    clock.now += DAY
    llm.script = knowing_the_check(lambda _: True)
    sweep(workspace)
    assert (counts(workspace), status(workspace)["state"], warnings(workspace)) == (
        (24, 0, 0),
        "learning",
        [],
    )


@pytest.mark.parametrize("change", [{"model": "stronger"}, {"label": {"model": "stronger"}}])
def test_another_model_is_tried_at_once(filled, llm, change):
    llm.script = WEAK["rejects"]
    sweep(filled(8))
    workspace, llm.script = filled(**change), accept_all
    assert warnings(workspace) == []
    sweep(workspace)
    assert (counts(workspace), labellers(workspace)) == ((8, 0, 0), {"llm"})


def test_redo_stale_tries_the_same_model_at_once(filled, llm):
    workspace, llm.script = filled(8), WEAK["rejects"]
    sweep(workspace)
    llm.script = knowing_the_check(lambda _: True)
    sweep(workspace, redo_stale=True)
    assert (labellers(workspace), warnings(workspace)) == ({"llm"}, [])


def test_a_model_that_accepts_anything_is_found_by_a_routine_check(filled, llm, clock):
    workspace = filled(24, 24, 24)
    sweep(workspace)
    clock.now += 7 * DAY
    sweep(workspace)
    assert (len(llm.requests), warnings(workspace)) == (9, [])
    store(workspace, exchanges(8, group="4"))
    sweep(workspace)
    assert (checks(llm), counts(workspace, "4")) == (1, (8, 0, 0))
    assert "filters nothing" in warnings(workspace)[0]


@pytest.mark.parametrize("ending", [{"is_reply_pair": False}, {"is_reply_pair": True, "transferable": False}])
def test_an_item_may_end_at_its_first_false(filled, llm, ending):
    workspace = filled(8)
    llm.script = answering(lambda item: label(item) if half(item) else {"id": item["id"], **ending})
    sweep(workspace)
    assert (counts(workspace), status(workspace)["rejected"], len(llm.requests)) == ((4, 0, 0), 4, 1)


@pytest.mark.parametrize(("prompt_hash", "stale"), [("ddd176f77f624291", 0), ("another question", 8)])
def test_labels_from_the_first_releases_prompt_are_not_paid_for_again(filled, llm, prompt_hash, stale):
    sweep(workspace := filled(8))
    with workspace.store.write() as connection:
        connection.execute(pairs.update().values(prompt_hash=prompt_hash))
    assert status(workspace)["stale_labels"] == stale
    sweep(workspace, redo_stale=True)
    assert len(llm.requests) == 1 + stale // 8
