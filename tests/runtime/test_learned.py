"""What the pipeline learned, in live turns."""

import pytest

from insight_core.db.schema.experiment import exposures
from insight_core.models.exposures import Outcome
from insight_core.pipeline.settlement import update_verdicts
from insight_core.style.learned import LearnedStyle
from tests.support.chat import TRIGGERS, exchanges, group, raw_message, store, sweep
from tests.support.exposures import do_harm
from tests.support.scripted_llm import ScriptedLlm, completion, label, labels
from tests.support.scripted_onebot import BOT, GROUP, USER, wait_until

TRIGGER, HEADER, GAME_BOT = TRIGGERS[0], "【群表达指导】", "3889000001"


@pytest.fixture
def learn(open_workspace):
    def learn_from(raw_messages, **manner):
        with ScriptedLlm(lambda request: labels(label(item, **manner) for item in request.items)) as teacher:
            workspace = open_workspace(llm=teacher.settings)
            store(workspace, raw_messages)
            sweep(workspace)
        return workspace

    return learn_from


def stored_exposures(live):
    with live.workspace.store.read() as connection:
        return connection.execute(exposures.select()).all()


def test_each_turn_holds_exactly_one_block(learn, start_live):
    learn(exchanges(8, group=GROUP))
    live = start_live(owner=USER)
    qq = live.connect()
    for number in range(20):
        qq.say(TRIGGER + "啊" * (number % 2), at=BOT)
        live.settle()
    assert [each.text.count(HEADER) for each in live.llm.requests] == [1] * 20
    assert all(row.injection_types for row in stored_exposures(live))


def test_a_control_day_looks_style_up_and_injects_none(learn, start_live):
    learn(exchanges(8, group=GROUP))
    live = start_live(experiment={"control_share": 1})
    turn = live.context(TRIGGER)
    assert (turn["prompt"], turn["sources"]) == ("", [])
    live.post("deliveries", {"turn_id": turn["turn_id"], "message_id": 5, "text": "嗯"})
    (row,) = stored_exposures(live)
    assert row.control
    assert row.injection_types


def test_the_breaker_stops_injection(learn, start_live):
    workspace = learn(exchanges(8, group=GROUP))
    live = start_live()
    assert HEADER in live.context(TRIGGER)["prompt"]
    do_harm(workspace, GROUP, range(30))
    update_verdicts(workspace)
    assert live.context(TRIGGER)["prompt"] == ""


def test_a_damaged_profile_leaves_the_last_good_copy(learn, start_live):
    workspace = learn(exchanges(8, group=GROUP))
    live = start_live()
    closest = live.context(TRIGGER)["sources"][0]
    (workspace.folder(group(workspace, GROUP)) / "profiles.json").write_text("{")
    assert live.context(TRIGGER)["sources"][0] == closest
    assert "profiles.json" in live.http.get("/healthz").json()["warnings"][0]


def test_only_an_admins_veto_recalls_and_bans(both_databases, learn, start_live):
    learn(exchanges(8, group=GROUP))
    live = start_live(turn={"repeat_seconds": 0})
    live.llm.script = lambda request: completion("这句话不该说")
    qq = live.connect()
    qq.say(TRIGGER, at=BOT)
    live.settle()
    reply = qq.sent[0].message_id
    qq.say("不可以", quote=reply, user="30002")
    live.settle()
    assert qq.recalled == []
    qq.say("不可以", quote=reply, user="30003", role="admin")
    live.settle()
    assert qq.recalled == [reply]
    (exposure,) = [row for row in stored_exposures(live) if row.outcome == Outcome.NEGATIVE]
    later = [live.context(TRIGGER)["sources"] for _ in range(3)]
    assert exposure.source_ids
    assert all(sources and {*sources}.isdisjoint(exposure.source_ids) for sources in later)
    shown = [content for role, content in live.llm.requests[0].turns if role == "assistant"]
    assert shown
    assert not any(map(LearnedStyle(live.workspace.folder(group(live.workspace, GROUP))).is_banned, shown))

    sweep(live.workspace, everything=True, backfill=True, label_pending=False)
    live = start_live()
    qq = live.connect()
    qq.say("再说一遍", at=BOT)
    live.settle()
    assert (qq.sent, live.turns()) == ([], {"banned": 1})


def test_a_recalled_message_stops_teaching(learn, start_live):
    taught = exchanges(8, group=GROUP)
    workspace = learn(taught)
    live = start_live()
    qq = live.connect()
    qq.recall(-2147482433)
    live.settle()
    assert len(live.texts()) == len(taught)
    qq.recall(taught[1].message_id)
    wait_until(lambda: TRIGGER not in live.context(TRIGGER)["prompt"])
    assert TRIGGER not in live.texts()
    wait_until(
        lambda: (
            TRIGGER not in (workspace.folder(group(workspace, GROUP)) / "examples.jsonl").read_text("utf-8")
        )
    )


def test_direct_replies_keep_to_their_quota(learn, start_live):
    taught = [
        message
        for at, user in ((0, "20002"), (600, "20003"))
        for message in (
            raw_message("这个干员好强", group=GROUP, at=at),
            raw_message("确实很强", group=GROUP, user=user, at=at + 5, quote=at),
        )
    ]
    learn(taught, action="agree", relation="agree")
    live = start_live()
    assert live.context("这个干员好弱")["direct_reply"] is None
    assert sum(bool(live.context("這個幹員好強啊！")["direct_reply"]) for _ in range(99)) == 15


@pytest.fixture
def prompt(learn):
    """A game bot's prompt, whose command the group has taught."""
    prompt = "首领出现了，血量 {}，发送「加入讨伐」参战"
    learn(
        [
            message
            for turn in range(3)
            for message in (
                raw_message(prompt.format(turn), group=GROUP, user=GAME_BOT, at=turn * 60),
                raw_message("加入讨伐", group=GROUP, user=f"2000{turn}", at=turn * 60 + 5, quote=turn * 60),
            )
        ]
    )
    return prompt


def test_a_protocol_fires_when_aimed_at_us_and_cools_down_over_a_restart(prompt, start_live, clock):
    for wait, options, sent in [
        (0, {}, []),
        (1, {"at": BOT}, ["加入讨伐"]),
        (60, {"at": BOT}, []),
        (600, {"at": BOT}, ["加入讨伐"]),
    ]:
        clock.now += wait
        live = start_live(clock=clock)
        qq = live.connect()
        qq.say(prompt.format(900), user=GAME_BOT, **options)
        live.settle()
        assert ([each.text for each in qq.sent], live.llm.requests) == (sent, [])


def test_a_prompt_missed_while_muted_starts_no_cooldown(prompt, start_live):
    live = start_live()
    qq = live.connect()
    for seconds, sent in ((60, []), (0, ["加入讨伐"])):
        qq.mute(seconds)
        qq.say(prompt.format(seconds), user=GAME_BOT, at=BOT)
        live.settle()
        assert [each.text for each in qq.sent] == sent


def test_a_vetoed_command_returns_by_no_path(prompt, start_live, clock, llm, insight):
    live = start_live(clock=clock)
    llm.script = lambda request: completion("加入讨伐")
    qq = live.connect()
    qq.say(prompt.format(1), user=GAME_BOT, at=BOT)
    live.settle()
    qq.say("不可以", quote=qq.sent[0].message_id, role="admin")
    live.settle()
    clock.now += 3600
    sweep(live.workspace, everything=True, backfill=True, label_pending=False)
    qq.say(prompt.format(2), user=GAME_BOT, at=BOT)
    qq.say("该说什么", at=BOT)
    live.settle()
    assert len(qq.sent) == 1
    assert live.context(prompt.format(3), user=GAME_BOT, addressed=True)["direct_reply"] is None
    assert insight("chat", "--group", GROUP, stdin="该说什么\n").stdout == ""


def test_a_longer_number_is_not_a_sidecars_account(prompt, start_live):
    live = start_live()
    assert live.context(prompt.format(f"{BOT}0"), user=GAME_BOT)["direct_reply"] is None
    assert live.context(prompt.format(900), user=GAME_BOT, addressed=True)["direct_reply"] == "加入讨伐"


def test_the_terminal_runs_the_same_turn(learn, llm, insight):
    learn(exchanges(8, group=GROUP))
    llm.script = lambda request: completion("歇会儿吧")
    env = llm.environment | {"INSIGHT_EXPERIMENT__CONTROL_SHARE": "0", "INSIGHT_PERSONA__NAME": "阿福"}
    env |= {"INSIGHT_PERSONA__INTERESTS": '["猫"]', "PYTHONPROFILEIMPORTTIME": "1"}
    done = insight("chat", "--group", GROUP, stdin=f"{TRIGGER}\n", env=env)
    assert done.stdout == "阿福: 歇会儿吧\n"
    assert HEADER in llm.requests[0].text
    assert "猫" in llm.requests[0].system
    assert "dagster" not in done.stderr
    assert "insight init" in insight("chat", stdin="你好\n", status=1).stderr
