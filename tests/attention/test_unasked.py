"""Speaking unasked, through the running bot and through a replay."""

import json
import threading
from itertools import count

import pytest

from insight_core.base.home import Home
from insight_core.db.decisions import latest_decisions
from insight_core.threads import LiveLinker
from tests.support.chat import TRIGGERS, raw_message, write_jsonl
from tests.support.live import Live
from tests.support.scripted_llm import Response, completion
from tests.support.scripted_onebot import BOT, GROUP, wait_until

HOT_POT = [
    f"火锅{word}"
    for word in (
        "走起",
        "算我一个",
        "要辣的",
        "哪家好",
        "几点去",
        "配啤酒",
        "涮毛肚",
        "加鸭血",
        "点鸳鸯",
        "蘸麻酱",
        "下面条",
        "真香",
    )
]
ACTIVE = {"mode": "active", "persona": {"interests": ["火锅"]}}


def verdict(speak=False, text="带我一个", summary="大家在约火锅"):
    return lambda request: completion(json.dumps({"speak": speak, "text": text, "summary": summary}))


def chat_about(live, qq, lines, last=None):
    for number, text in enumerate(lines):
        last = qq.say(text, user=str(40000 + number % 3), quote=last)
    live.settle()
    return last


def outcomes(live):
    with live.workspace.store.read() as connection:
        return [each.outcome for each in latest_decisions(connection) if each.outcome != "no_interest"][::-1]


def test_it_joins_a_topic_that_interests_it_with_that_topic_as_context(both_databases, start_live, insight):
    live = start_live(**ACTIVE)
    live.llm.script = verdict(speak=True)
    qq = live.connect()
    chat_about(live, qq, HOT_POT)
    (request,) = live.llm.requests
    assert all(line in request.user for line in HOT_POT)
    shown = [json.loads(content)["speak"] for role, content in request.turns if role == "assistant"]
    assert sorted(shown) == [False, True]
    assert [each.text for each in qq.sent] == ["带我一个"]
    (row,) = insight("decisions", "--group", GROUP, "--json").rows
    assert (row["outcome"], len(row["message_ids"]), row["scores"]["keywords"]) == ("sent", 12, 12)
    chat_about(live, qq, [f"{line}啊" for line in HOT_POT])
    assert (len(live.llm.requests), outcomes(live)) == (1, ["sent", "cooling"])


@pytest.mark.parametrize(
    ("settings", "lines"),
    [
        (ACTIVE | {"mode": "reply"}, HOT_POT),
        (ACTIVE, HOT_POT[:11]),
        (ACTIVE, [text for text in TRIGGERS if "火锅" not in text][:14]),
        (ACTIVE, [*HOT_POT[:8], "你闭嘴吧傻逼", "你才是废物，滚", "你他妈再说一遍", "滚，脑残东西"]),
    ],
    ids=["not active", "too short", "no interest", "a quarrel"],
)
def test_these_cost_no_call(start_live, settings, lines):
    live = start_live(**settings)
    qq = live.connect()
    chat_about(live, qq, lines)
    assert (live.llm.requests, qq.sent) == ([], [])


@pytest.mark.parametrize(
    "reworded", ["", '{"speak": true, "text": "老白，明天发给你", "summary": "阿青在催"}']
)
def test_an_answer_copied_from_the_example_is_neither_said_nor_kept(start_live, reworded):
    live = start_live(**ACTIVE)
    live.llm.script = lambda request: completion(reworded or request.turns[1][1])
    qq = live.connect()
    chat_about(live, qq, HOT_POT)
    assert json.loads(live.llm.requests[0].turns[1][1])["speak"]
    with live.workspace.store.read() as connection:
        [decision] = latest_decisions(connection, limit=1)
    assert (qq.sent, decision.outcome, decision.summary_id) == ([], "declined", None)


@pytest.mark.parametrize(
    "answer", ["好呀我来说两句", '{"speak": "true", "text": "在"}', '{"speak": true, "text": ["在"]}']
)
def test_anything_but_a_clear_yes_is_silence(start_live, answer):
    live = start_live(**ACTIVE)
    live.llm.script = lambda request: completion(answer)
    qq = live.connect()
    chat_about(live, qq, HOT_POT)
    assert (len(live.llm.requests), qq.sent) == (1, [])


def test_a_topic_and_its_summary_survive_a_restart_but_not_an_erasure(start_live):
    live = start_live(**ACTIVE)
    live.llm.script = verdict()
    last = chat_about(live, live.connect(), HOT_POT)
    live = start_live(**ACTIVE)
    qq = live.connect()
    last = chat_about(live, qq, ["火锅还没好"], last)
    assert len(live.llm.requests) == 1
    last = chat_about(live, qq, [f"{line}呀" for line in HOT_POT[:5]], last)
    prompt = live.llm.requests[-1].text
    assert ("大家在约火锅" in prompt, f'"{HOT_POT[0]}"' in prompt, "火锅还没好" in prompt) == (
        True,
        False,
        True,
    )
    live.post("forget", {"user_id": "40002"})
    assert not any(
        "大家在约".encode() in path.read_bytes() for path in live.home.data.rglob("*") if path.is_file()
    )


def test_an_admin_can_quiet_it_over_a_restart(start_live):
    live = start_live(**ACTIVE)
    live.llm.script = verdict(speak=True)
    qq = live.connect()
    qq.say("闭嘴 3小时", at=BOT, role="admin")
    assert "3 小时" in qq.wait_for_sends(1)[0].text
    live = start_live(**ACTIVE)
    qq = live.connect()
    last = chat_about(live, qq, HOT_POT)
    assert (live.llm.requests, outcomes(live)) == ([], ["quieted", "quieted"])
    qq.say("可以说话了", at=BOT, role="admin")
    live.settle()
    chat_about(live, qq, ["火锅还吃吗"], last)
    assert qq.sent[-1].text == "带我一个"


@pytest.mark.parametrize("change", ["mode", "quiet"])
def test_it_keeps_quiet_if_told_to_while_the_model_thinks(start_live, change):
    live, release = start_live(**ACTIVE), threading.Event()
    live.llm.script = lambda request: release.wait(30) and verdict(speak=True)(request)
    qq = live.connect()
    last = chat_about(live, qq, HOT_POT[:-1])
    qq.say(HOT_POT[-1], quote=last)
    wait_until(lambda: live.llm.requests)
    if change == "mode":
        live.configure(mode="reply")
    else:
        qq.say("闭嘴", at=BOT, role="admin")
        qq.wait_for_sends(1)
    release.set()
    live.settle()
    assert "带我一个" not in [each.text for each in qq.sent]
    assert outcomes(live)[-1] == "held_back"


def test_a_group_made_active_joins_the_talk_that_is_going_on(start_live):
    live = start_live(**ACTIVE | {"mode": "listen"})
    live.llm.script = verdict(speak=True)
    qq = live.connect()
    last = chat_about(live, qq, HOT_POT)
    live.configure(mode="active")
    chat_about(live, qq, ["火锅还吃吗"], last)
    assert [each.text for each in qq.sent] == ["带我一个"]
    assert HOT_POT[0] in live.llm.requests[0].user


def test_a_topic_that_the_provider_filters_is_asked_about_once(start_live):
    settings, last = ACTIVE | {"attention": {"calls_per_1000": 1000}}, None
    for _restart in range(2):
        live = start_live(**settings)
        live.llm.script = lambda request: Response({"error": {"message": "Content Exists Risk"}}, 400)
        qq = live.connect()
        for _round in range(2):
            last = chat_about(live, qq, [f"{line}{last}" for line in HOT_POT], last)
    assert (len(live.llm.requests), outcomes(live)) == (1, ["filtered"])


def test_another_bot_that_answers_every_word_is_left_alone(start_live):
    live = start_live(**ACTIVE | {"attention": {"cooldown_seconds": 0}})
    qq = live.connect()
    for number in range(30):
        qq.say(
            f"火锅第{number}问",
            user="60000",
            quote=qq.sent[-1].message_id if qq.sent else None,
            at=BOT if number < 10 else None,
        )
        live.settle()
    assert len(live.llm.requests) == len(qq.sent) == 6


def test_a_call_is_answered_while_other_groups_wait_to_be_linked(start_live, monkeypatch):
    live, permits, waiting = start_live(**ACTIVE), threading.Semaphore(0), []
    extend = LiveLinker.extend

    def slowly(linker, messages):
        if messages[-1].text == "火锅排队":
            waiting.append(messages[-1])
            permits.acquire(timeout=30)
        return extend(linker, messages)

    monkeypatch.setattr(LiveLinker, "extend", slowly)
    qq, others = live.connect(), 20
    try:
        for number in range(others):
            qq.say("火锅排队", group=str(500 + number))
        qq.say("火锅走起")
        wait_until(lambda: waiting and live.texts())
        qq.say("在吗", at=BOT)
        assert [each.group for each in qq.wait_for_sends(1, timeout=10)] == [GROUP]
    finally:
        permits.release(others)


def test_a_hanging_decision_delays_no_other_group(start_live):
    live, release = start_live(**ACTIVE), threading.Event()
    speak = verdict(speak=True)
    live.llm.script = lambda request: ("卡住" not in request.user or release.wait(30)) and speak(request)
    qq = live.connect()
    for calls, (group, tail) in enumerate([(GROUP, "卡住"), ("2", "")], 1):
        last = None
        for number, text in enumerate(HOT_POT):
            last = qq.say(text + tail, user=str(40000 + number % 3), quote=last, group=group)
        wait_until(lambda calls=calls: len(live.llm.requests) == calls)
    assert [each.group for each in qq.wait_for_sends(1)] == ["2"]
    release.set()


def test_two_active_bots_that_answer_each_other_stop(start_live, llm, tmp_path):
    eager = ACTIVE | {"attention": {"cooldown_seconds": 0, "calls_per_1000": 1000}}
    first, numbers = start_live(**eager), count()

    def keen(request):
        text = f"火锅{next(numbers)}"
        return verdict(speak=True, text=text)(request) if '"speak"' in request.user else completion(text)

    llm.script = keen
    (root := tmp_path / "second").mkdir()
    with Live(Home(root), llm, **eager) as second:
        sides = {first: first.connect(), second: second.connect("10002")}
        for live, qq in sides.items():
            chat_about(live, qq, HOT_POT)
        relayed = dict.fromkeys(sides.values(), 0)
        while unheard := [(qq, each) for qq, done in relayed.items() for each in qq.sent[done:]]:
            for speaker, send in unheard:
                relayed[speaker] += 1
                live, qq = next(side for side in sides.items() if speaker not in side)
                qq.say(send.text, user=speaker.bot_id, quote=qq.sent[-1].message_id)
                live.settle()
            assert max(relayed.values()) <= 8
    assert min(relayed.values()) > 1


def test_a_woken_turn_is_shown_its_topic_and_can_be_traced(start_live, insight):
    live = start_live(**ACTIVE)
    qq = live.connect()
    last = chat_about(live, qq, HOT_POT[:6])
    asked = qq.say("你去不去", at=BOT, quote=last)
    live.settle()
    assert HOT_POT[0] in live.llm.requests[0].user
    (row,) = insight("decisions", "--json").rows
    assert (row["kind"], row["topic_id"], row["message_id"]) == ("woken", "1", asked)
    assert row["turn_id"]
    assert row["reply_ids"] == [qq.sent[0].message_id]


def test_a_replay_counts_calls_and_with_a_model_shows_replies(insight, llm, home, tmp_path):
    talk = [
        raw_message(text, user=str(40000 + n % 3), at=n * 10, quote=(n - 1) * 10 if n else None)
        for n, text in enumerate([*HOT_POT, "后来的话"])
    ]
    log = write_jsonl(tmp_path / "log.jsonl", [*talk, raw_message("小鉴在吗", at=9000)])
    env = llm.environment | {"INSIGHT_PERSONA__INTERESTS": '["火锅"]'}
    *rows, totals = insight("replay", log, "--json", env=env).rows
    assert [row["outcome"] for row in rows] == ["declined", "would_answer"]
    assert (totals["messages"], totals["llm_calls"], totals["replies"], llm.requests) == (14, 2, 0, [])
    llm.script = lambda request: (
        verdict(speak=True) if "speak" in request.user else lambda _: completion("在")
    )(request)
    assert list(home.root.iterdir()) == []
    assert "→ 带我一个" in insight("replay", log, "--llm", env=env).stdout
    assert "后来的话" not in llm.requests[0].text
    assert insight("status", "--json").rows == []
