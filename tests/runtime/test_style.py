"""The voice and the examples, in the bot's prompts and in the sidecar's answers."""

import pytest

from insight_core.base.clock import DAY, HOUR
from insight_core.base.templates import quoted
from insight_core.db.decisions import latest_decisions
from insight_core.db.schema.experiment import exposures
from insight_core.db.scope import place_of
from insight_core.memory.events import remember
from insight_core.models.memories import Memory
from insight_core.pipeline.settlement import update_verdicts
from tests.attention.test_unasked import ACTIVE, HOT_POT, chat_about, verdict
from tests.support.chat import exchanges, raw_message, store, sweep
from tests.support.exposures import do_harm
from tests.support.scripted_llm import Response, completion
from tests.support.scripted_onebot import BOT, GROUP, USER
from tests.support.voices import learned_style, playful

SAID, COPY = "量子力学挂科了", "补考肯定能过"
NOTHING = {"prompt": "", "voice": "", "examples": [], "remainder": "", "sources": []}


@pytest.fixture
def workspace(open_workspace, llm):
    workspace = open_workspace(llm=llm.settings)
    asked = [
        raw_message("[图片]", group=GROUP, at=-900),
        raw_message(SAID, group=GROUP, at=-899, quote=-900),
        raw_message(COPY, group=GROUP, user="30002", at=-895, quote=-899),
    ]
    store(workspace, [*asked, *exchanges(8, group=GROUP)])
    sweep(workspace)
    store(workspace, playful(first=200, group=GROUP))
    llm.requests.clear()
    return workspace


@pytest.fixture
def card(workspace):
    card = learned_style(workspace, GROUP).card(workspace.safety(GROUP))
    assert "XD" in card
    return card


def style_of(turn):
    return {name: turn[name] for name in NOTHING}


def injection_types(live):
    with live.workspace.store.read() as connection:
        return connection.scalars(exposures.select().with_only_columns(exposures.c.injection_types)).all()


def call(live, qq, text, *answers):
    """The requests that it took, and what was sent."""
    script, before = iter(answers), len(qq.sent)
    live.llm.requests.clear()
    live.llm.script = lambda _: completion(next(script))
    qq.say(text, at=BOT)
    live.settle()
    return list(live.llm.requests), [each.text for each in qq.sent[before:]]


def test_the_sidecar_gives_the_style_whole_and_in_parts_until_the_breaker_trips(workspace, card, start_live):
    live = start_live()
    live.post(
        "memories", {"bot_id": BOT, "user_id": "7", "scope": "group", "group_id": GROUP, "text": "他在学吉他"}
    )
    first, second = (live.context("吉他怎么学") for _ in range(2))
    assert first["voice"] == second["voice"] == card
    assert first["examples"] != second["examples"]
    assert len(first["examples"]) == 4
    assert "他在学吉他" in first["remainder"]
    assert first["prompt"].startswith(f"{card}\n\n{first['remainder']}")
    for example in first["examples"]:
        assert f"{quoted(example['trigger'])} → {quoted(example['reply'])}" in first["prompt"]
        assert example["trigger"] not in first["remainder"]
    assert live.context(SAID)["examples"][0] == {"trigger": SAID, "reply": COPY}

    do_harm(workspace, GROUP, range(30))
    update_verdicts(workspace)
    assert style_of(live.context(SAID)) == NOTHING


def test_a_control_day_gets_none_of_it_and_counts(card, start_live):
    live = start_live(experiment={"control_share": 1})
    assert style_of(live.context(SAID)) == NOTHING
    (request,), _ = call(live, live.connect(), "随便说点别的", "好呀")
    assert card not in request.text
    assert "示例：有人" not in request.text
    assert injection_types(live) == [["typical_example", "voice"]]


def test_the_voice_ends_a_system_message_that_stays_the_same(card, start_live):
    live = start_live()
    qq = live.connect()
    (first,), _ = call(live, qq, "随便说点别的", "好呀")
    (second,), _ = call(live, qq, "再来一句", "行")
    assert first.system == second.system
    assert first.system.endswith(f"\n\n{card}")
    assert first.text.count(card) == 1
    assert first.turns[:8] != second.turns[:8]


def test_a_copy_is_cut_or_asked_for_again_without_examples(card, start_live):
    live = start_live()
    qq = live.connect()
    (first, second), sent = call(live, qq, SAID, COPY, "下次再战")
    assert (COPY in first.text, "示例：有人" in second.text, sent) == (True, False, ["下次再戰"])
    assert "assistant" in dict(second.turns)
    assert (second.system, second.user) == (first.system, first.user)

    requests, sent = call(live, qq, SAID, f"没事！{COPY}")
    assert len(requests) == 1
    assert sent == ["沒事"]

    requests, sent = call(live, qq, SAID, COPY, COPY)
    assert (len(requests), sent) == (2, [])
    with live.workspace.store.read() as connection:
        assert list(latest_decisions(connection, limit=1)[0].removed) == ["copied_example"]


def test_a_voice_that_the_provider_refuses_is_left_out(card, start_live):
    live = start_live()
    qq = live.connect()
    refusal = Response({"error": {"code": "content_filter", "message": "filtered"}}, 400)
    live.llm.script = lambda request: refusal if card in request.system else completion("在的")
    for text in ("在吗", "人呢"):
        qq.say(text, at=BOT)
        live.settle()
    assert [each.text for each in qq.sent] == ["在的"]


def test_a_models_answer_is_finished_but_not_on_a_control_day_or_after_harm(workspace, card, start_live):
    live = start_live()
    qq = live.connect()
    assert call(live, qq, "在吗", "哈哈，刚回来。")[1] == ["哈哈，剛回來"]
    assert call(live, qq, "吃了吗", "哈哈，还没吃饭！😊")[1] == ["還沒吃飯"]
    assert call(live, qq, "咋查", "试试 `grep 错误 log`。")[1] == ["試試 grep 错误 log"]
    live.configure(experiment={"control_share": 1})
    assert call(live, qq, "忙吗", "有点忙。")[1] == ["有点忙。"]
    live.configure(experiment={"control_share": 0})
    do_harm(workspace, GROUP, range(30))
    update_verdicts(workspace)
    live = start_live()
    assert call(live, live.connect(), "困吗", "不太困。")[1] == ["不太困。"]


def test_a_decision_has_the_voice_in_its_system_message_and_the_examples_as_text(card, start_live):
    live = start_live(**ACTIVE)
    live.llm.script = verdict(speak=True)
    chat_about(live, live.connect(), HOT_POT)
    request = live.llm.requests[0]
    assert request.system.endswith(f"\n\n{card}")
    assert (request.text.count(card), request.user.count(" → ")) == (1, 4)


@pytest.mark.parametrize("control", [False, True])
def test_an_opening_has_the_voice_and_counts(card, start_live, clock, control):
    clock.now = 1_790_049_600 + 7 * DAY  # noon in Shanghai
    settings = {"openings": {"groups": [GROUP]}, "experiment": {"control_share": int(control)}}
    live = start_live(clock=clock, mode="active", **settings)
    live.connect().say("[图片]")
    live.settle()
    due = {"time": clock.now, "attributes": {"follow_up": clock.now + HOUR}}
    event = Memory(place=place_of(BOT, GROUP), subject=USER, author=USER, text="要去面试", **due)
    with live.workspace.store.write() as connection:
        remember(connection, event, live.workspace.settings.memory)
    clock.now += 2 * HOUR
    live.run(live.runtime.opener.check())
    (request,) = live.llm.requests
    assert request.system.endswith(card) is not control
    assert injection_types(live) == [["voice"]]
