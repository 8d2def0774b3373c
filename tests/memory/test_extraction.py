import asyncio
import json
import time
from dataclasses import replace
from functools import partial

import pytest

from insight_assets.launching import launcher
from insight_core.admin.erasure import forget
from insight_core.admin.memories import changing_memory, find_memories
from insight_core.base.clock import DAY, HOUR
from insight_core.db.schema.chat import messages
from insight_core.memory.events import correct, discard
from insight_core.models.memories import Layer, Scope
from insight_core.pipeline.memory.extraction import extract
from insight_core.pipeline.memory.summaries import write_summaries
from tests.support.chat import BOT, START, raw_message, store, write_jsonl
from tests.support.pipeline import Pipeline
from tests.support.scripted_llm import Response, completion


def note_everything(request):
    """Keeps each message as an event about its speaker, and sums notes up by joining them."""
    asked = json.loads(request.user)
    if "notes" in asked:
        return completion(json.dumps({"text": "；".join(note["text"] for note in asked["notes"])}))
    items = [
        {"kind": "event", "from": [m["id"]], "about": m["who"], "text": m["text"], "topic": "口味"}
        for m in asked["messages"]
    ]
    return completion(json.dumps({"items": items}))


@pytest.fixture
def workspace(open_workspace, llm, clock):
    llm.script, clock.now = note_everything, START + HOUR
    return open_workspace(llm=llm.settings, mode="reply", owner="1", groups={"quiet": {"mode": "listen"}})


def run(workspace, **options):
    return asyncio.run(extract(workspace, workspace.gate(), BOT, **{"patient": False, **options}))


def held(workspace, layer=Layer.EVENT):
    return {(each.subject, each.text) for each in find_memories(workspace) if each.layer is layer}


def test_two_people_with_one_nickname_stay_two_and_the_bot_is_nobody(both_databases, workspace, llm):
    said = [
        raw_message("我喜欢吃香菜", user="2"),
        raw_message("我讨厌吃香菜", user="3", at=1),
        raw_message("我也喜欢小猫咪", user=BOT, at=2),
        raw_message("哈哈哈哈", at=3),
    ]
    store(workspace, [replace(each, sender_name="小鱼") for each in said], live=True)
    run(workspace)
    assert held(workspace) == {("2", "我喜欢吃香菜"), ("3", "我讨厌吃香菜")}
    run(workspace)
    (request,) = llm.requests
    assert "小鱼" not in request.user


def test_batches_never_mix_chats_and_the_owner_is_filed_in_private(workspace, llm):
    places = [("1", "2"), ("1", "1"), ("2", "2"), (f"{BOT}/1", "1")]
    store(
        workspace,
        [
            raw_message(f"我喜欢第{n}种茶", group=chat, user=user, at=n)
            for n, (chat, user) in enumerate(places)
        ],
        live=True,
    )
    run(workspace)
    assert [len(json.loads(each.user)["messages"]) for each in llm.requests] == [1] * 4
    owners = find_memories(workspace, user_id="1", everything=True)
    assert {each.place.scope for each in owners} == {Scope.PRIVATE}


def test_only_live_messages_where_the_bot_speaks_are_read_unasked(workspace, llm):
    store(workspace, [raw_message("我喜欢导入的茶")])
    store(workspace, [raw_message("我喜欢旁听的茶", group="quiet")], live=True)
    run(workspace)
    assert llm.requests == []
    store(workspace, [raw_message("宿主说话了", group="quiet", user=BOT, at=1)], live=True)
    run(workspace)
    assert {text for _, text in held(workspace)} == {"我喜欢旁听的茶"}
    run(workspace, history=True)
    assert len(held(workspace)) == 2


def test_a_small_batch_waits_and_an_outage_or_a_filter_loses_nothing_else(workspace, llm, clock):
    store(
        workspace,
        [
            raw_message(f"我喜欢{word}的东西", user=str(20 + n), at=n)
            for n, word in enumerate(["甜", "违禁", "辣"])
        ],
        live=True,
    )
    run(workspace, patient=True)
    assert llm.requests == []
    clock.now += 6 * HOUR
    llm.script = lambda request: Response({}, 503)
    assert "503" in run(workspace, patient=True).holdup
    refusal = Response({"error": {"message": "Content Exists Risk"}}, 400)
    llm.script = lambda request: refusal if "违禁" in request.user else note_everything(request)
    assert run(workspace, patient=True).counts == {"messages": 2, "events": 2, "refused_messages": 1}
    assert not run(workspace).counts


def test_a_bad_item_costs_only_itself(workspace, llm):
    good = {"kind": "fact", "from": ["m1"], "about": "p1", "topic": "住在", "text": "南京", "single": True}
    others = [
        {"kind": "relation", "from": ["m1"], "about": "p1", "closeness": 1},
        {"kind": "skill", "from": ["m1"], "text": "先装箱再叫车", "keywords": ["搬家"]},
        {"kind": "gap", "from": ["m1"], "text": "盐水鸭是什么"},
    ]
    bad = [
        good | {"about": "小鱼"},
        good | {"from": "m1"},
        good | {"from": ["m9"]},
        good | {"affect": "high"},
        "x",
    ]
    llm.script = lambda request: completion(json.dumps({"items": [*bad, good, *others]}))
    store(workspace, [raw_message("我搬到南京了")], live=True)
    run(workspace)
    assert sorted(each.layer for each in find_memories(workspace)) == ["fact", "gap", "relation", "skill"]


def test_a_member_erased_while_the_model_reads_is_not_remembered(workspace, llm):
    store(
        workspace,
        [raw_message("我喜欢独角兽", user="2"), raw_message("我喜欢小狗狗", user="3", at=1)],
        live=True,
    )
    llm.script = lambda request: (forget(workspace, "2"), note_everything(request))[-1]
    run(workspace)
    run(workspace)
    assert held(workspace) == {("3", "我喜欢小狗狗")}


def test_diaries_and_chapters_stay_in_their_place_and_go_with_their_people(workspace, llm, clock):
    said = [("1", "2", 0), ("1", "3", 1), ("1", "4", DAY), ("2", "5", 2)]
    store(
        workspace,
        [raw_message(f"我喜欢{user}号茶叶", group=chat, user=user, at=at) for chat, user, at in said],
        live=True,
    )
    run(workspace)
    clock.now += 10 * DAY
    for _ in range(2):
        for layer in (Layer.DIARY, Layer.CHAPTER):
            asyncio.run(write_summaries(workspace, workspace.gate(), BOT, layer))
    assert len(llm.requests) == 2 + 1 + 1  # a lone note is copied
    by_group = {each.place.key: each.text for each in find_memories(workspace) if each.layer is Layer.CHAPTER}
    assert [user in by_group["1"] for user in "2345"] == [True, True, True, False]
    forget(workspace, "3")
    assert not any("3号" in each.text for each in find_memories(workspace, everything=True))


def test_the_schedules_cost_nothing_on_a_quiet_day_and_a_backfill_makes_no_call(
    home, workspace, llm, monkeypatch
):
    for name, value in (llm.environment | {"INSIGHT_MODE": "reply"}).items():
        monkeypatch.setenv(name, value)
    yesterday = int(time.time()) - START - DAY
    store(
        workspace, [raw_message(f"我喜欢{user}号茶叶", user=user, at=yesterday) for user in "23"], live=True
    )
    names = ["extract_schedule", "write_diaries_schedule"]
    with launcher(home) as dagster:
        pipeline = Pipeline(home, dagster.instance)
        assert dagster.run_for_bot("extract", BOT).success
        assert llm.requests == []
        runs = [run for name in names for run in pipeline.tick_schedule(name)]
        assert [run.success for run in runs] == [True, True]
        assert [run for name in names for run in pipeline.tick_schedule(name)] == []
        logs = str([dagster.instance.all_logs(run.run_id) for run in runs])
    assert len(llm.requests) == 2
    assert "茶叶" not in logs
    assert "2号茶叶" in (home.portraits / BOT / "2.md").read_text("utf-8")


def test_history_is_read_only_after_an_estimate_and_a_yes(llm, insight, tmp_path):
    llm.script = note_everything
    insight("import", write_jsonl(tmp_path / "chat.jsonl", [raw_message("我喜欢喝绿茶")]))
    (estimate,) = insight("extract", "--history", "--json", env=llm.environment, stdin="").rows
    assert (estimate["requests"], llm.requests) == (1, [])
    assert insight("extract", "--history", "--yes", "--json", env=llm.environment).rows[1]["events"] == 1


def summarize(workspace):
    for layer in (Layer.DIARY, Layer.CHAPTER):
        asyncio.run(write_summaries(workspace, workspace.gate(), BOT, layer))


def test_a_rejected_message_at_the_head_of_a_full_batch_does_not_block_its_chat(workspace, llm):
    store(workspace, [raw_message(f"我喜欢第{n}种茶", user=str(20 + n), at=n) for n in range(20)], live=True)
    rejection = Response({"error": {"message": "invalid input"}}, 400)
    llm.script = lambda request: rejection if "第0种" in request.user else note_everything(request)
    assert run(workspace).counts == {"messages": 19, "events": 19, "refused_messages": 1}


def test_a_null_stands_for_a_field_left_out(workspace, llm):
    item = {
        "kind": "event",
        "from": ["m1"],
        "about": "p1",
        "text": "搬家了",
        "affect": None,
        "keywords": None,
    }
    llm.script = lambda request: completion(json.dumps({"items": [item]}))
    store(workspace, [raw_message("我搬到南京了", user="2")], live=True)
    run(workspace)
    assert held(workspace) == {("2", "搬家了")}


def test_an_event_that_is_extracted_late_still_reaches_its_diary_and_chapter(workspace, clock):
    for user in "23":
        store(workspace, [raw_message(f"我喜欢{user}号茶叶", user=user, at=int(user))], live=True)
        run(workspace)
        clock.now = START + 10 * DAY
        summarize(workspace)
    for layer in (Layer.DIARY, Layer.CHAPTER):
        ((_, text),) = held(workspace, layer)
        assert "2号" in text
        assert "3号" in text


@pytest.mark.parametrize(
    "change", [discard, partial(correct, text="我喜欢咖啡", now=START)], ids=["delete", "correct"]
)
def test_words_that_the_operator_removes_leave_the_diary_and_chapter(workspace, clock, change):
    for user, at in [("2", 0), ("3", 1), ("4", 8 * DAY)]:
        store(workspace, [raw_message(f"我喜欢{user}号茶叶", user=user, at=at)], live=True)
        clock.now = START + at + HOUR
        run(workspace)
    clock.now = START + 13 * DAY
    summarize(workspace)
    (event,) = find_memories(workspace, user_id="2")
    with changing_memory(workspace, event.id) as connection:
        change(connection, event.id)
    assert [text[-4:] for _, text in held(workspace, Layer.DIARY)] == ["4号茶叶"]
    summarize(workspace)
    for layer in (Layer.DIARY, Layer.CHAPTER):
        summed_up = " ".join(text for _, text in held(workspace, layer))
        assert ("2号" in summed_up, "3号" in summed_up) == (False, True)


def test_namesakes_stay_two_in_a_diary(workspace, llm, clock):
    said = [replace(raw_message(f"我喜欢{user}号茶叶", user=user), sender_name="小鱼") for user in "23"]
    store(workspace, said, live=True)
    run(workspace)
    clock.now += 2 * DAY
    summarize(workspace)
    assert len({note["who"] for note in json.loads(llm.requests[1].user)["notes"]}) == 2


def test_no_diary_rests_on_a_message_recalled_while_the_model_writes(workspace, llm, clock):
    def recall_one(request):
        with workspace.store.write() as connection:
            connection.execute(messages.update().filter_by(user_id="2").values(text=""))
        return note_everything(request)

    store(workspace, [raw_message(f"我喜欢{user}号茶叶", user=user) for user in "23"], live=True)
    run(workspace)
    llm.script, clock.now = recall_one, clock.now + 2 * DAY
    summarize(workspace)
    assert held(workspace, Layer.DIARY) == set()
