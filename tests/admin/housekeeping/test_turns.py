"""A group that a spent budget turned away goes first on the next day."""

import asyncio

from insight_core.base.clock import DAY
from insight_core.db.usage import usage_since
from insight_core.pipeline.memory.extraction import extract
from tests.support.chat import BOT, START, raw_message, store, sweep
from tests.support.simulation import scripted_answer
from tests.support.slang import store_a_due_batch


def served(workspace):
    with workspace.store.read() as connection:
        return [line.group_id for line in usage_since(connection, "")]


def test_extraction(open_workspace, llm, clock):
    llm.script, clock.now = scripted_answer, START + DAY
    workspace = open_workspace(
        mode="reply", llm=llm.settings, budget={"memory": 1}, memory={"batch_messages": 1}
    )
    lines = [raw_message("我下周要去北京面试", group=name, at=at) for name in "12" for at in (0, 600)]
    store(workspace, lines, live=True)
    for _ in range(2):
        asyncio.run(extract(workspace, workspace.gate(), BOT))
        clock.now += DAY
    assert served(workspace) == ["1", "2"]


def test_the_lexicon_of_a_group_that_has_said_nothing_since(open_workspace, llm, clock):
    llm.script = scripted_answer
    workspace = open_workspace(llm=llm.settings | {"concurrency": 1}, budget={"lexicon": 1, "label": 0})
    for name in "12":
        store_a_due_batch(workspace, name)
    for _ in range(2):
        sweep(workspace, explain_slang=True)
        clock.now += DAY
    assert served(workspace) == ["1", "2"]
