import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.base.clock import DAY
from insight_core.base.settings.memory import MemorySettings
from insight_core.db.memories import delete_memories, read_memories, update_memory
from insight_core.db.schema.memory import identities, memories
from insight_core.db.scope import Viewer
from insight_core.memory.recall.index import Index
from insight_core.memory.recall.ranking import Query, rank
from insight_core.models.memories import Memory
from tests.support.mind import GROUP, PRIVATE, Mind


@pytest.fixture
def mind(open_workspace):
    with Mind(open_workspace) as opened:
        yield opened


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


def test_an_id_opens_nothing_that_the_viewer_may_not_see(both_databases, mind):
    secret, public = mind.add("花生过敏"), mind.add("花生丰收", GROUP)
    with mind.workspace.store.read() as connection:
        assert read_memories(connection, Viewer(GROUP, "ann"), among=[secret.id, public.id]) == [public]


def test_a_group_prefers_the_speakers_own(mind):
    mind.add("对花生过敏", GROUP, "ann", days_ago=2)
    mind.add("最爱花生糖", GROUP, "bob", days_ago=1)
    assert mind.recall("我能吃花生吗", GROUP, "ann") == ["对花生过敏", "最爱花生糖"]
    assert mind.recall("我能吃花生吗", GROUP, "bob") == ["最爱花生糖", "对花生过敏"]


def test_it_does_not_wait_for_a_writer(mind):
    mind.add("我对花生过敏")
    with mind.writer.store.write():
        assert mind.recall("花生") == ["我对花生过敏"]


# Model-written.
ASKED = {
    "我对花生过敏": "我能吃花生吗",
    "我养了一只橘猫叫团子": "我家的猫叫什么来着",
    "下周三要去字节面试": "面試是哪天？",
    "妈妈住院做了手术": "我妈最近怎么样",
    "我最喜欢的乐队是五月天": "你还记得我喜欢哪个乐队吗",
    "打算明年搬到杭州": "杭州那边房租贵不贵",
    "打球把膝盖扭伤了": "今天膝盖又疼了",
    "我的生日是3月14日": "你知道我生日是几号吗",
    "正在准备考研": "考研好累啊",
    "我住在成都": "我住哪儿？",
    "在学吉他": "吉他难不难",
    "我不吃辣": "我能吃辣吗",
    "我的名字是林小满": "我叫什么名字",
    "I'm allergic to peanuts": "Can I eat peanut butter?",
    "My sister Dana is getting married in Lisbon": "Where is my sister’s wedding?",
    "I started learning the violin": "how are my violins doing",
}


@pytest.mark.parametrize(("memory", "question"), ASKED.items())
def test_a_lone_memory_is_found_by_one_key_term(mind, memory, question):
    mind.add(memory)
    assert mind.recall(question) == [memory]


def test_one_key_term_puts_the_right_event_first_among_filler(mind):
    rng = random.Random(0)
    for _ in range(150):
        when, what = (
            rng.choice(["今天", "中午", "晚上"]),
            rng.choice(["吃了面条", "加班好累", "天气不错", "看了会儿电视"]),
        )
        mind.add(f"我{when}{what}", days_ago=rng.uniform(0, 40))
    for memory in ASKED:
        mind.add(memory, days_ago=rng.uniform(0, 40))
    assert {mind.recall(question)[0]: question for question in ASKED.values()} == ASKED


@pytest.mark.parametrize(
    "text", ["", "哈哈哈[图片]", "你觉得我今天怎么样", "显卡又涨价了", "what do you think of it"]
)
def test_an_unrelated_message_recalls_nothing(mind, text):
    for memory in ASKED:
        mind.add(memory)
    assert mind.recall(text) == []


def test_links_lead_on_from_a_match(mind):
    mind.add("周六去青岛出差", days_ago=3, topic="行程")
    mind.add("酒店订在栈桥旁边", days_ago=3 - 60 / DAY)
    mind.add("机票改签了", days_ago=20, topic="行程")
    mind.add("新买了键盘", days_ago=2)
    first, *linked = mind.recall("青岛好玩吗")
    assert (first, set(linked)) == ("周六去青岛出差", {"酒店订在栈桥旁边", "机票改签了"})


def test_events_stored_together_are_not_thereby_linked(mind):
    for memory in ASKED:
        mind.add(memory)
    assert mind.recall("考研好累啊") == ["正在准备考研"]


def test_an_erased_event_leads_nowhere(mind):
    erased = mind.add("周六去青岛出差", days_ago=60 / DAY)
    mind.add("酒店订在栈桥旁边")
    assert len(mind.recall("青岛")) == 2
    mind.write(delete_memories, memories.c.id == erased.id)
    assert mind.recall("青岛") == []


def test_chats_take_turns_in_a_small_cache(open_workspace):
    with Mind(open_workspace, recall={"index_megabytes": 0.001}) as mind:
        mind.add("花生过敏")
        mind.add("花生丰收", GROUP, "bob")
        assert [mind.recall("花生", place) for place in (PRIVATE, GROUP) * 2] == [
            ["花生过敏"],
            ["花生丰收"],
        ] * 2


TEXTS = st.text("花生猫的吉他 ab[]?", max_size=12) | st.text(max_size=12)


@given(st.lists(TEXTS, max_size=12), TEXTS, st.sets(st.integers(0, 11)))
def test_an_index_kept_up_to_date_ranks_as_a_new_one(texts, question, removed):
    events = [Memory(id=n, place=PRIVATE, text=text, time=n * 900) for n, text in enumerate(texts)]
    grown, settings = Index(), MemorySettings()
    for event in events:
        grown = grown.adding([event], settings)
    grown = grown.keeping(~np.isin(grown.ids, list(removed)))
    fresh = Index().adding([each for each in events if each.id not in removed], settings)
    assert rank(grown, Query(question, "ann"), 0, 5) == rank(fresh, Query(question, "ann"), 0, 5)
