"""Bots share the memory budget, though each has a run of its own."""

import asyncio
import time
from collections import Counter

import pytest

from insight_core.base.clock import DAY, HOUR
from insight_core.db.usage import usage_since
from insight_core.models.memories import Layer
from insight_core.pipeline.memory.extraction import extract
from insight_core.pipeline.memory.summaries import write_summaries
from insight_core.pipeline.memory.turns import extraction_turn, summary_turn
from tests.memory.test_extraction import note_everything
from tests.support.chat import START, raw_message, store
from tests.support.scripted_llm import Response

BOTS = ["10001", "10002", "10003"]


@pytest.fixture
def with_backlog(open_workspace, llm, clock):
    """Each bot has eight groups, named after it, with two messages in each."""

    def open_with(bots, at=0, **budget):
        llm.script, clock.now = note_everything, START + at + 7 * HOUR
        workspace = open_workspace(llm=llm.settings, mode="reply", budget=budget)
        said = [
            raw_message(f"我喜欢{user}号茶叶", bot=bot, group=f"{bot}{group}", user=user, at=at, id=user)
            for bot in bots
            for group in range(8)
            for user in "23"
        ]
        store(workspace, said, live=True)
        return workspace

    return open_with


def read(workspace, bots):
    for bot in bots:
        with extraction_turn(workspace, bot, patient=False) as gate:
            asyncio.run(extract(workspace, gate, bot, patient=False))


def requests_by_bot(workspace, since=None):
    found = Counter()
    with workspace.store.read() as connection:
        for line in usage_since(connection, since or workspace.today()):
            found[line.group_id[:-1]] += line.amounts.requests
    return [found[bot] for bot in BOTS]


def test_two_bots_halve_six_requests_in_dagster(with_backlog, insight, llm):
    workspace = with_backlog(BOTS[:2], at=int(time.time()) - START - 7 * HOUR)
    insight(
        "extract", "--yes", env=llm.environment | {"INSIGHT_MODE": "reply", "INSIGHT_BUDGET__MEMORY": "6"}
    )
    assert requests_by_bot(workspace, since="0") == [3, 3, 0]


def test_a_bot_alone_takes_all(with_backlog):
    read(workspace := with_backlog(BOTS[:1], memory=6), BOTS)
    assert requests_by_bot(workspace) == [6, 0, 0]


def test_one_request_a_day_goes_round(with_backlog, clock):
    workspace, days = with_backlog(BOTS, memory=1), []
    for _ in range(3):
        read(workspace, BOTS)
        days.append(requests_by_bot(workspace))
        clock.now += DAY
    assert days == [[1, 0, 0], [0, 1, 0], [0, 0, 1]]


def test_a_ceiling_is_shared_too(with_backlog, llm):
    workspace = with_backlog(BOTS, daily_tokens=80_000)
    usage = {"prompt_tokens": 1500, "completion_tokens": 500}
    llm.script = lambda request: Response(note_everything(request).body | {"usage": usage})
    read(workspace, BOTS)
    served = requests_by_bot(workspace)
    assert 3 <= min(served) <= max(served) < 8


def test_diaries(with_backlog, open_workspace, llm, clock):
    read(with_backlog(BOTS), BOTS)
    clock.now += 2 * DAY
    workspace = open_workspace(llm=llm.settings, budget={"memory": 6})
    for bot in BOTS:
        with summary_turn(workspace, bot, Layer.DIARY) as gate:
            asyncio.run(write_summaries(workspace, gate, bot, Layer.DIARY))
    assert requests_by_bot(workspace) == [2, 2, 2]
