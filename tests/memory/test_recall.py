import asyncio
from dataclasses import replace

import pytest

from insight_core.clock import DAY
from insight_core.llm import Gate
from insight_core.memory.model import Memory, Place, Scope
from insight_core.memory.recall import Recaller
from insight_core.memory.scope import Viewer
from insight_core.store.memories import add_memory, delete_memories, update_memory
from insight_core.store.schema.memory import identities, memories

PRIVATE, GROUP = Place("1", Scope.PRIVATE, "ann"), Place("1", Scope.GROUP, "100")


class Mind:
    """Writes through one workspace and recalls through another, as two processes would."""

    def __init__(self, open_workspace, **settings):
        self.writer, self.workspace = open_workspace(), open_workspace(**settings)
        self.recaller = Recaller(self.workspace, Gate(self.workspace))

    def write(self, change, *arguments):
        with self.writer.store.write() as connection:
            return change(connection, *arguments)

    def add(self, text, place=PRIVATE, who="ann", days_ago=0, **fields):
        time = self.workspace.clock() - days_ago * DAY
        return self.write(
            add_memory, Memory(place=place, subject=who, author=who, text=text, time=time, **fields)
        )

    def recall(self, text, place=PRIVATE, who="ann", limit=5):
        return [each.text for each in asyncio.run(self.recaller.recall(Viewer(place, who), text, limit))]


@pytest.fixture
def mind(open_workspace):
    return Mind(open_workspace)


def test_it_follows_what_another_process_writes(both_databases, mind):
    assert mind.recall("我能吃花生吗") == []
    memory = mind.add("我对花生过敏")
    assert mind.recall("我能吃花生吗") == ["我对花生过敏"]
    mind.write(update_memory, replace(memory, text="我对芒果过敏"))
    assert (mind.recall("我能吃花生吗"), mind.recall("我能吃芒果吗")) == ([], ["我对芒果过敏"])
    mind.write(delete_memories, memories.c.id == memory.id)
    assert mind.recall("我能吃芒果吗") == []


def test_faded_and_superseded_events_take_no_place(mind, clock):
    mind.add("吉他", days_ago=40)
    old = mind.add("吉他课", days_ago=1)
    mind.add("周末在琴行买了一把二手吉他", days_ago=300, pinned=True)
    assert len(mind.recall("吉他")) == 3
    mind.write(update_memory, replace(old, closed_at=clock()))
    clock.now += 6 * DAY
    assert mind.recall("吉他", limit=1) == ["周末在琴行买了一把二手吉他"]


def test_scope_holds_and_follows_linked_accounts(mind):
    mind.add("我对花生过敏")
    other_account = replace(PRIVATE, key="ann2")
    assert mind.recall("花生", GROUP) == mind.recall("花生", other_account) == []
    rows = [{"user_id": each, "person": "ann"} for each in ("ann", "ann2")]
    mind.write(lambda connection: connection.execute(identities.insert(), rows))
    assert mind.recall("花生", other_account) == ["我对花生过敏"]
    mind.write(lambda connection: connection.execute(identities.delete()))
    assert mind.recall("花生", other_account) == []


def test_a_group_prefers_the_speakers_own(mind):
    mind.add("对花生过敏", GROUP, "ann", days_ago=2)
    mind.add("最爱花生糖", GROUP, "bob", days_ago=1)
    assert mind.recall("我能吃花生吗", GROUP, "ann") == ["对花生过敏", "最爱花生糖"]
    assert mind.recall("我能吃花生吗", GROUP, "bob") == ["最爱花生糖", "对花生过敏"]


def test_it_does_not_wait_for_a_writer(mind):
    mind.add("我对花生过敏")
    with mind.writer.store.write():
        assert mind.recall("花生") == ["我对花生过敏"]
