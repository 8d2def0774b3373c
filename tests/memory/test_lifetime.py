"""Months of a moving clock, and what each layer is good for."""

import random
from textwrap import wrap

import pytest

from insight_core.base.clock import DAY
from insight_core.db.memories import read_memories
from insight_core.db.scope import Operator, place_of
from insight_core.memory.layers import add_fact
from insight_core.models.memories import Layer, Memory
from tests.support.chat import TRIGGERS
from tests.support.memories import plant
from tests.support.scripted_onebot import BOT, USER

THINGS = wrap(
    "吉他围棋陶艺潜水滑雪书法烘焙露营摄影钓鱼瑜伽攀岩油画插花魔术射箭骑马剪纸击剑冲浪相声茶道木工刺绣", 2
)
PRIVATE = place_of(BOT, f"{BOT}/{USER}")


def test_240_days(start_live, clock):
    live, rng, start = start_live(clock=clock), random.Random(0), clock.now
    born, first, asked, last_seen = {}, 0, 0, {}

    def tell(text, **more):
        note = {"bot_id": BOT, "scope": "private", "user_id": USER, "text": text, **more}
        return live.post("memories", note)["ids"][0]

    def recalled(question):
        return [item["id"] for item in live.context(question, group=None, route="recall")["items"]]

    early_trip, old_city = (
        tell("去青岛看海了", topic="旅行", affect=2),
        tell("住在合肥", topic="住处", affect=2),
    )
    for day in range(240):
        clock.now = start + day * DAY + 60
        for filler in rng.sample(TRIGGERS, 3):
            tell(filler)
        if day % 10 == 0:
            thing, affect = THINGS[day // 10], (2, 0, -1)[day // 10 % 3]
            born[thing] = tell(f"最近开始学{thing}了", affect=affect), day, affect
        if day == 70:
            assert (later_trip := tell("去青岛看海了", topic="旅行")) != early_trip
            assert {early_trip, later_trip} <= {*recalled("青岛好玩吗")}
            new_city = tell("其实住在南京，不是合肥", topic="住处", correction=True)
            assert new_city in (found := recalled("我住在合肥吗"))
            assert old_city not in found
        for thing, (memory_id, born_on, affect) in born.items():
            age, lifetime = day - born_on, {0: 44, 1: 134, 2: 224}[abs(affect)]
            if (day + born_on) % 7 and abs(age - lifetime) > 1:
                continue
            found = recalled(f"你还记得我那个{thing}的事吗")
            if age > lifetime:
                assert memory_id not in found
            else:
                asked, first = asked + 1, first + (found[:1] == [memory_id])
            if memory_id in found:
                last_seen[abs(affect)] = max(last_seen.get(abs(affect), 0), age)
    assert last_seen == {0: 44, 1: 134, 2: 224}
    assert first / asked >= 0.9


ANSWERS = {
    Layer.EVENT: "路由器昨天坏了",
    Layer.RELATION: "上次骂过你",
    Layer.FACT: "华硕",
    Layer.CHAPTER: "那周一直在搬家",
    Layer.SKILL: "先拔电源再等十秒",
    Layer.GAP: "软路由是什么",
}


@pytest.mark.parametrize("removed", [None, *ANSWERS])
def test_removing_a_layer_loses_just_what_it_knew(start_live, removed):
    live = start_live()
    for layer, text in ANSWERS.items():
        if layer is not removed:
            draft = Memory(place=PRIVATE, subject=USER, author=USER, text=text, time=live.workspace.clock())
            plant(live.workspace, layer, draft, "路由器")
    prompt = live.context("路由器怎么弄", group=None)["prompt"]
    assert {layer for layer, text in ANSWERS.items() if text not in prompt} == {removed} - {None}
    assert len(prompt) < 300


def test_a_gap_is_asked_about_once(start_live):
    live = start_live(owner=USER)
    gap = Memory(place=PRIVATE, text="绝绝子是什么", time=live.workspace.clock())
    plant(live.workspace, Layer.GAP, gap, "")
    turn = live.context("在吗", group=None)
    assert "绝绝子" in turn["prompt"]
    live.post("deliveries", {"turn_id": turn["turn_id"], "message_id": 1, "text": "在，绝绝子是啥"})
    plant(live.workspace, Layer.GAP, gap, "")
    assert live.context("在吗", group=None)["prompt"] == ""


def test_a_new_value_closes_the_old_only_where_there_can_be_one(open_workspace):
    told = [
        ("住在", "合肥", USER, True),
        ("住在", "南京", USER, True),
        ("住在", "火星", "9", True),
        ("会", "吉他", USER, False),
        ("会", "围棋", USER, False),
    ]
    with open_workspace().store.write() as connection:
        for moment, (relation, value, author, single) in enumerate(told):
            add_fact(
                connection,
                Memory(place=PRIVATE, subject=USER, author=author, topic=relation, text=value, time=moment),
                single=single,
            )
        closed = {
            each.text: each.closed_at for each in read_memories(connection, Operator()) if each.closed_at
        }
    assert closed == {"合肥": 1}
