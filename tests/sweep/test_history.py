"""History is read back as far as the profile has room, and once."""

import json
from dataclasses import replace

import pytest

from insight_core.base.clock import DAY
from insight_core.db.progress import update_progress
from insight_core.db.schema.style import pairs
from insight_core.pipeline import pairing
from tests.support.chat import START, exchanges, group, raw_message, store, sweep
from tests.support.learned import counts, group_files, status
from tests.support.scripted_llm import label, labels

TINY_WINDOW = {"window_days": 0.001, "window_min_messages": 1}


@pytest.fixture(autouse=True)
def small_pages(monkeypatch, clock):
    clock.now += 400 * DAY
    monkeypatch.setattr(pairing, "PAGE", 30)  # ten exchanges


@pytest.fixture
def wanting(open_workspace):
    def open_one(pairs, window=None, **settings):
        profile = {"max_direct_pairs": pairs} | settings.pop("profile", {})
        return open_workspace(pairs=TINY_WINDOW | (window or {}), profile=profile, **settings)

    return open_one


def read(workspace):
    return status(workspace)["funnel"]["considered"]


def direct_pairs(workspace):
    document = json.loads((workspace.folder(group(workspace)) / "profiles.json").read_bytes())
    return document["profiles"][0]["direct_pairs"]


def test_reading_stops_when_the_profile_is_full_and_goes_on_when_it_has_room(both_databases, wanting, home):
    store(workspace := wanting(15), exchanges(60))
    sweep(workspace)
    assert (read(workspace), len(direct_pairs(workspace))) == (60, 15)
    files = group_files(home)
    assert sweep(workspace)[1] == []
    sweep(workspace, everything=True)
    assert (read(workspace), group_files(home)) == (60, files)
    sweep(larger := wanting(35))
    assert (read(larger), len(direct_pairs(larger))) == (120, 35)


@pytest.mark.parametrize(
    ("window", "messages"),
    [({"window_min_messages": 80}, 90), ({"window_days": 7}, 120), ({"window_max_messages": 12}, 12)],
)
def test_the_window_is_always_read_and_its_maximum_never_passed(wanting, window, messages):
    store(workspace := wanting(15, window), exchanges(40))
    for _ in range(2):
        sweep(workspace, everything=True)
        assert read(workspace) == messages


def test_pages_give_the_pairs_that_one_reading_would(wanting, monkeypatch):
    workspace, found = wanting(2000), []
    for name, page in [("1", 7), ("2", 1000)]:
        monkeypatch.setattr(pairing, "PAGE", page)
        same_minute = [replace(each, time=START) for each in exchanges(12, group=name)]
        store(workspace, same_minute)
        sweep(workspace)
        found.append((counts(workspace, name), status(workspace, name)["funnel"]))
    assert found[0] == found[1]
    assert found[0][1]["paired"] == 12


@pytest.mark.parametrize("order", [(20, 10, 0), (0, 20, 10), (20, 0, 10)])
def test_history_can_be_imported_in_any_order(both_databases, wanting, order):
    workspace = wanting(2000)
    for first in order:
        store(workspace, exchanges(10, first=first))
        sweep(workspace)
    assert (read(workspace), status(workspace)["funnel"]["paired"]) == (90, 30)


def test_a_large_new_import_is_read_no_further_than_a_first_one(wanting):
    store(workspace := wanting(15), exchanges(10))
    sweep(workspace)
    store(workspace, exchanges(60, first=10))
    sweep(workspace)
    assert read(workspace) == 30 + 60
    sweep(larger := wanting(2000))
    assert sum(counts(larger)) + status(larger)["rejected"] == 70


def test_a_member_who_spoke_long_ago_is_not_named_in_an_example(wanting):
    long_ago = replace(raw_message("早", user="9", at=-5), sender_name="团子")
    gossip = [raw_message("团子好累", at=DAY), raw_message("辛苦了", user="20002", at=DAY + 5, quote=DAY)]
    store(workspace := wanting(5), [long_ago, *exchanges(70), *gossip])
    sweep(workspace)
    assert status(workspace)["funnel"]["names_a_member"] == 1


def test_nothing_is_read_that_would_expire_at_once(wanting):
    workspace = wanting(2000, profile={"min_examples": 15})
    recent = [replace(each, time=each.time + 100 * DAY) for each in exchanges(10, first=50)]
    store(workspace, exchanges(50) + recent)
    sweep(workspace)
    assert (read(workspace), len(direct_pairs(workspace))) == (60, 15)


def test_an_upgraded_home_reads_back_and_fills_its_profile_by_itself(wanting, llm):
    unpaid = {"llm": llm.settings, "budget": {"label": 0}}
    store(workspace := wanting(5, **unpaid), exchanges(30))
    sweep(workspace)
    with workspace.store.write() as connection:
        connection.execute(pairs.update().values(is_reply_pair=None, transferable=None, labeller=None))
        update_progress(
            connection, group(workspace).id, read_back_time=None, read_back_seq=None, swept_settings="earlier"
        )
    store(upgraded := wanting(2000, **unpaid), exchanges(30, group="2"))
    sweep(upgraded)
    assert (read(upgraded), status(upgraded)["examples"]) == (90, status(upgraded, "2")["examples"])


def test_with_an_llm_the_profile_fills_at_once_and_paid_labels_correct_it(both_databases, wanting, llm):
    workspace = wanting(2000, llm=llm.settings, budget={"label": 0})
    store(workspace, exchanges(30))
    sweep(workspace)
    before, row = direct_pairs(workspace), status(workspace)
    assert len(before) == row["examples"] == row["provisional"] > 24
    assert (row["pairs_pending"], row["stale_labels"], llm.requests) == (30, 0, [])

    unwanted = before[0]["trigger_text"]
    llm.script = lambda request: labels(
        label(item, transferable=item["trigger"] != unwanted) for item in request.items
    )
    paying = wanting(2000, llm=llm.settings)
    for _ in range(3):
        sweep(paying, everything=True)
    asked = [item["id"] for request in llm.requests for item in request.items]
    assert (len(asked), len(set(asked)), counts(paying)) == (30, 30, (29, 0, 0))
    assert unwanted not in [pair["trigger_text"] for pair in direct_pairs(paying)]
