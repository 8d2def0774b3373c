"""Labelling with an LLM: what is sent, and what becomes of each kind of answer."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from insight_core.base.clock import DAY, HOUR
from tests.support.chat import TRIGGERS, exchanges, group, raw_message, store, sweep
from tests.support.learned import counts, status
from tests.support.scripted_llm import Response, accept_all, label, labels


@pytest.fixture
def filled(open_workspace, llm):
    """A workspace whose groups 1, 2, ... hold these numbers of pairs."""

    def fill(*sizes, **settings):
        workspace = open_workspace(**{"llm": llm.settings, **settings})
        for number, size in enumerate(sizes, 1):
            store(workspace, exchanges(size, group=str(number)))
        return workspace

    return fill


def batch_sizes(llm):
    return [len(request.items) for request in llm.requests]


def test_the_request_is_one_system_message_and_the_pairs_as_json(filled, llm):
    workspace = filled()
    trigger = '他说"好"，' + "，".join(TRIGGERS[:12])
    store(workspace, [raw_message(trigger), raw_message("辛苦了", user="20002", at=5, quote=0)])
    sweep(workspace)
    (request,) = llm.requests
    assert request.path == "/v1/chat/completions"
    assert request.headers["Authorization"] == "Bearer sk-test-key"
    assert [message["role"] for message in request.body["messages"]] == ["system", "user"]
    assert json.loads(request.user) == {"items": [{"id": "p2", "trigger": trigger[:72], "reply": "辛苦了"}]}
    assert "json" in request.system.lower()
    assert request.body["max_tokens"] > 2048  # the provider is unknown, so it may think first


@pytest.mark.parametrize(("max_pairs", "sent"), [(None, [8, 8, 8]), (10, [8, 2]), (40, [8] * 5), (0, [])])
def test_a_group_sends_no_more_than_its_quota(filled, llm, max_pairs, sent):
    workspace = filled(50)
    sweep(workspace, max_pairs=max_pairs)
    assert batch_sizes(llm) == sent
    assert counts(workspace) == (sum(sent), 50 - sum(sent), 0)


def test_a_scheduled_sweep_holds_a_partial_batch_for_72_hours(filled, llm, clock):
    workspace = filled(11)
    for hours, sent in [(0, [8]), (71, [8]), (1, [8, 3])]:
        clock.now += hours * HOUR
        sweep(workspace, send_partial=False)
        assert batch_sizes(llm) == sent


def test_a_budget_of_zero_allows_no_request(filled, llm):
    workspace = filled(8, budget={"label": 0})
    sweep(workspace)
    assert (llm.requests, counts(workspace)) == ([], (0, 8, 0))
    assert status(workspace)["state"] == "awaiting budget"
    assert sweep(workspace)[1] == []


def test_a_spent_budget_loses_no_pair(both_databases, filled, llm, clock):
    workspace = filled(24, budget={"label": 2})
    run, _ = sweep(workspace)
    assert (counts(workspace), run.failures) == ((16, 8, 0), {})
    clock.now += DAY
    sweep(workspace)
    assert (counts(workspace), status(workspace)["state"]) == ((24, 0, 0), "learning")


def test_a_group_with_nothing_left_is_not_said_to_await_the_budget(filled):
    workspace = filled(8, 8, budget={"label": 1})
    sweep(workspace)
    assert [status(workspace, name)["state"] for name in "12"] == ["learning", "awaiting budget"]


def test_groups_take_turns_with_full_batches_first(filled, llm):
    workspace = filled(3, 24, 24, budget={"label": 2}, llm=llm.settings | {"concurrency": 1})
    sweep(workspace)
    assert [counts(workspace, name)[0] for name in "123"] == [0, 8, 8]


def test_three_days_of_100_requests_serve_300_groups(filled, llm, clock):
    workspace = filled(*[16] * 300, budget={"label": 100})
    for day in (1, 2, 3):
        sweep(workspace, send_partial=False)
        assert len(llm.requests) == 100 * day
        clock.now += DAY
    assert {counts(workspace, str(number)) for number in range(1, 301)} == {(8, 8, 0)}


@pytest.mark.parametrize("healthy_requests", [0, 1])
@pytest.mark.parametrize("broken", [Response(b"", 503), Response({}, 400)])
def test_an_outage_wastes_at_most_five_requests_and_loses_no_pair(filled, llm, broken, healthy_requests):
    workspace = filled(*[8] * 7)
    llm.script = lambda request: accept_all(request) if len(llm.requests) <= healthy_requests else broken
    run, _ = sweep(workspace)
    assert len(llm.requests) - healthy_requests <= 5
    assert (status(workspace, "7")["state"], run.failures) == ("endpoint down", {})
    llm.script = accept_all
    sweep(workspace)
    assert {counts(workspace, name) for name in "1234567"} == {(8, 0, 0)}


@pytest.mark.parametrize(
    "refusal", [Response({}, 401), Response({}, 402), Response({"code": "Arrearage"}, 400)]
)
def test_bad_credentials_or_no_credit_stop_at_once(filled, llm, refusal):
    workspace = filled(8, 8, 8)
    llm.script = lambda _: refusal
    sweep(workspace)
    assert len(llm.requests) == 1
    assert {status(workspace, name)["state"] for name in "123"} == {"endpoint refused"}


def test_a_rate_limit_is_retried(filled, llm):
    workspace = filled(8)
    llm.script = lambda request: Response({}, 429) if len(llm.requests) == 1 else accept_all(request)
    sweep(workspace)
    assert (counts(workspace), len(llm.requests)) == ((8, 0, 0), 2)


@pytest.mark.parametrize("culprit", TRIGGERS[:8:3])
@pytest.mark.parametrize("message", ["Content Exists Risk", "a cause that nobody has seen before"])
def test_a_refused_pair_is_set_aside_and_the_others_go_on(filled, llm, culprit, message):
    workspace = filled(8)
    refusal = Response({"error": {"message": message}}, 400)
    llm.script = lambda request: refusal if culprit in request.user else accept_all(request)
    sweep(workspace)
    assert counts(workspace) == (7, 0, 1)


def test_two_rejected_pairs_at_the_front_do_not_block_the_rest(filled, llm):
    def reject_the_first_two(request):
        culprits = llm.requests[0].items[:2]
        return Response({}, 400) if any(item in culprits for item in request.items) else accept_all(request)

    workspace = filled(8)
    llm.script = reject_the_first_two
    for _ in range(8):
        sweep(workspace)
    assert counts(workspace)[0] == 6


def test_reordered_and_missing_items_are_matched_by_id(filled, llm):
    def backwards_less_one(request):
        answered = request.items[::-1][:7]
        return labels(label(item, transferable=item["trigger"] in TRIGGERS[:3]) for item in answered)

    workspace = filled(8)
    llm.script = backwards_less_one
    sweep(workspace)
    assert batch_sizes(llm) == [8, 1]
    examples = (workspace.folder(group(workspace)) / "examples.jsonl").read_text(encoding="utf-8")
    assert [trigger for trigger in TRIGGERS[:8] if trigger in examples] == TRIGGERS[:3]
    assert (counts(workspace), status(workspace)["rejected"]) == ((3, 0, 0), 5)


@pytest.mark.parametrize("fault", [{"id": 1}, {"action": "hug"}, {"transferable": "yes"}])
def test_an_item_that_is_never_answered_properly_blocks_nothing(filled, llm, fault):
    workspace = filled(8)
    llm.script = lambda request: labels(
        label(item, **(fault if item["trigger"] == TRIGGERS[0] else {})) for item in request.items
    )
    sweep(workspace)
    assert (counts(workspace), batch_sizes(llm)) == ((7, 0, 1), [8, 1, 1])


def test_two_sweeps_at_once_pay_for_no_pair_twice(both_databases, filled, llm):
    asked, other_is_done = threading.Event(), threading.Event()

    def stall_the_first(request):
        if not asked.is_set():
            asked.set()
            other_is_done.wait(60)
        return accept_all(request)

    workspace = filled(16)
    llm.script = stall_the_first
    with ThreadPoolExecutor() as pool:
        first = pool.submit(sweep, workspace)
        assert asked.wait(60)
        sweep(workspace)
        other_is_done.set()
        first.result()
    assert (counts(workspace), batch_sizes(llm)) == ((16, 0, 0), [8, 8])


def test_an_llm_replaces_local_labels_as_the_budget_allows(filled, llm):
    local = filled(30, llm={})
    sweep(local)
    assert (status(local)["pairs_pending"], status(local)["stale_labels"]) == (0, 0)
    workspace = filled(budget={"label": 2})
    assert status(workspace)["stale_labels"] == 30
    sweep(workspace)
    assert status(workspace)["stale_labels"] == 14
    sweep(local)  # the endpoint is taken out of the settings again
    assert status(local)["state"] == "learning"


def test_another_models_labels_are_stale_and_redone_only_on_request(filled, llm):
    sweep(filled(8))
    workspace = filled(llm=llm.settings | {"model": "newer"})
    sweep(workspace, everything=True)
    assert (status(workspace)["stale_labels"], len(llm.requests)) == (8, 1)
    sweep(workspace, everything=True, redo_stale=True)
    assert (status(workspace)["stale_labels"], len(llm.requests)) == (0, 2)
