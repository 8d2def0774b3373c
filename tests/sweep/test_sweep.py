"""Work in proportion to what changed, and files that can always be rebuilt."""

import shutil

import pytest

from insight_core.base.clock import HOUR
from insight_core.pipeline import pairing
from insight_core.pipeline.stage import Cadence
from insight_core.pipeline.stages import STAGES, with_cadence
from tests.support.chat import exchanges, raw_message, store, sweep
from tests.support.learned import counts, group_files, status


def test_a_backfill_makes_no_call_and_gives_the_same_files(both_databases, open_workspace, llm, home):
    workspace = open_workspace(llm=llm.settings)
    for first in (0, 30):
        store(workspace, exchanges(30, first=first))
        sweep(workspace)
    before, calls = group_files(home), len(llm.requests)
    shutil.rmtree(home.data / "groups")
    _, (outcome,) = sweep(workspace, everything=True, backfill=True, label_pending=False)
    assert {path: path.read_bytes() for path in group_files(home)} == {
        path: content for path, (content, _) in before.items()
    }
    swept = STAGES.keys() - with_cadence(Cadence.REQUEST)
    assert (len(llm.requests), len(outcome.news), counts(workspace)) == (calls, len(swept), (48, 12, 0))


def test_the_pool_is_bounded_and_lets_no_example_go(both_databases, open_workspace, llm):
    workspace = open_workspace(llm=llm.settings, budget={"label": 0}, pairs={"pool_size": 10})
    named = [raw_message("谁干的", at=-9), raw_message("问老王", user="20002", at=-5, quote=-9)]
    for chat in (named + exchanges(15), exchanges(15, first=15)):
        store(workspace, chat)
        sweep(workspace)
    row = status(workspace)
    assert (row["pairs_pending"], row["examples"], row["funnel"]["pool_full"]) == (10, 30, 1)


def test_only_new_messages_are_linked(open_workspace, monkeypatch):
    linked, iter_links = [], pairing.iter_links

    def counting(*arguments):
        linked.append(len(links := list(iter_links(*arguments))))
        return links

    monkeypatch.setattr(pairing, "iter_links", counting)
    workspace = open_workspace()
    store(workspace, exchanges(50) + exchanges(5, group="2"))
    sweep(workspace)
    store(workspace, exchanges(2, first=50))
    _, outcomes = sweep(workspace)
    assert linked == [150, 15, 6]
    assert [outcome.chat.group_id for outcome in outcomes] == ["1"]


@pytest.mark.parametrize(
    ("chat", "state"),
    [
        ([raw_message("有人吗")], "no input"),
        ([raw_message("[图片]", at=at, user=str(at)) for at in range(5)], "all filtered"),
        ([raw_message("谁干的"), raw_message("问老王", user="20002", at=5, quote=0)], "awaiting labels"),
        (exchanges(8), "learning"),
    ],
)
def test_one_phrase_says_why_a_group_holds_what_it_does(open_workspace, llm, chat, state):
    workspace = open_workspace(llm=llm.settings)
    store(workspace, chat)
    assert status(workspace)["state"] == "not swept yet"
    sweep(workspace, send_partial=False)
    assert status(workspace)["state"] == state


def test_a_frequent_asset_is_written_each_time_and_reported_once_in_six_hours(open_workspace, clock, home):
    workspace, reported, versions = open_workspace(), [], []
    for turn, hours in enumerate([0, 1, 4, 1]):
        clock.now += hours * HOUR
        store(workspace, exchanges(3, first=3 * turn))
        _, (outcome,) = sweep(workspace, assets=with_cadence(Cadence.REFRESH))
        reported.append(bool(outcome.news))
        versions += [path.read_bytes() for path in home.data.rglob("reply_shape.json")]
    assert reported == [True, False, False, True]
    assert len(set(versions)) == 4
