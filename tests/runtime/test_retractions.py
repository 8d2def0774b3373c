"""A recalled message and the live bot. The chat is model-written."""

import threading
import time

import pytest

from insight_core.admin.backup.backups import back_up
from insight_core.admin.memories import find_memories
from tests.support.live import Live
from tests.support.scripted_llm import completion
from tests.support.scripted_onebot import BOT, GROUP, USER, message_event, recall_event, wait_until
from tests.support.storage import restore_into

SECRET = "门禁密码是紫色河马"
OTHER = "30002"


@pytest.fixture
def written(llm):
    """The model repeats the secret if it sees it, and answers only once this is set."""
    done = threading.Event()

    def parrot(request):
        done.wait(20)
        return completion(f"你说{SECRET}呀" if SECRET in request.text else f"收到{len(llm.requests)}")

    yield done, parrot
    done.set()


def pins(workspace):
    return {each.text for each in find_memories(workspace)}


@pytest.mark.parametrize(
    ("group", "is_the_call", "sent"),
    [(GROUP, True, []), (None, True, []), (GROUP, False, ["收到2"])],
    ids=["a call", "a private call", "a line before another's call"],
)
def test_what_is_recalled_while_the_model_writes_is_not_sent(
    start_live, llm, written, group, is_the_call, sent
):
    live = start_live(private={"mode": "reply"})
    qq, (done, llm.script) = live.connect(), written
    said = qq.say(SECRET, group=group, at=BOT if is_the_call and group else None)
    if not is_the_call:
        qq.say("他说啥", at=BOT, user=OTHER)
    wait_until(lambda: llm.requests)
    live.post("events", recall_event(said, group=group))
    done.set()
    live.settle()
    assert [each.text for each in qq.sent] == sent
    assert live.turns()["recalled"] == 1


@pytest.mark.parametrize(
    ("asker", "answer"),
    [(USER, f"你说{SECRET}呀"), (USER, "原来是那种动物"), (OTHER, "他提到紫色河马")],
    ids=["word for word", "in other words", "in part, to someone else"],
)
def test_the_bots_repeat_leaves_later_prompts(start_live, llm, asker, answer):
    live = start_live()
    qq, answers = live.connect(), iter(["早上好", answer, "还行"])
    llm.script = lambda _: completion(next(answers))
    qq.say("早", at=BOT)
    live.settle()
    said = qq.say(SECRET, at=BOT if asker == USER else None)
    if asker != USER:
        qq.say("他说啥", at=BOT, user=asker)
    live.settle()
    assert answer in live.texts()
    live.post("events", recall_event(said))
    qq.say("最近怎样", at=BOT)
    live.settle()
    prompt = llm.requests[-1].text
    assert (answer in prompt, "紫色河马" in prompt, "早上好" in prompt) == (False, False, True)


def test_a_hosts_repeat_that_comes_after_the_recall_is_stored_without_words(start_live):
    live = start_live(mode="listen")
    live.post("events", said := message_event(SECRET))
    turn = live.context(SECRET)
    live.post("events", recall_event(said["message_id"]))
    live.post("deliveries", {"turn_id": turn["turn_id"], "message_id": 5, "text": f"你说{SECRET}呀"})
    live.post("events", message_event(f"你说{SECRET}呀", user=BOT, message_id=5, post_type="message_sent"))
    assert live.texts() == []
    live.post("events", [message_event(SECRET, time=said["time"] + 5), message_event("紫色河马", user=BOT)])
    assert sorted(live.texts()) == sorted([SECRET, "紫色河马"])  # said again, it is no secret


def test_a_message_that_comes_after_its_recall_is_neither_stored_nor_answered(start_live, llm):
    live = start_live()
    live.post("events", recall_event(77))
    qq = live.connect()
    qq.say(SECRET, at=BOT, message_id=77)
    qq.say("别的群", message_id=77, group="20002")
    qq.say("号码又轮到了", message_id=77, time=int(time.time()) + 100)
    live.settle()
    assert (live.texts(), live.texts("20002"), llm.requests) == (["号码又轮到了"], ["别的群"], [])


@pytest.mark.parametrize(
    ("group", "mode", "order"),
    [
        (None, "off", "event context"),
        (None, "off", "context event"),
        (None, "off", "context"),
        (GROUP, "off", "event context"),
        (GROUP, "listen", "context event"),
    ],
)
def test_a_sidecars_pin_goes_with_its_message(start_live, group, mode, order):
    live = start_live(mode=mode)
    for text in ("记住 我喜欢吃芒果", "记住 我对花生过敏"):
        said = message_event(text, group=group)
        for step in order.split():
            live.post("events", said) if step == "event" else live.context(text, group=group)
    assert len(pins(live.workspace)) == 2
    live.post("events", small_talk := message_event("在吗", group=group))
    live.post("events", recall_event(small_talk["message_id"], group=group))
    assert len(pins(live.workspace)) == 2
    for _ in range(2):
        live.post("events", recall_event(said["message_id"], group=group))
    assert pins(live.workspace) == {"我喜欢吃芒果"}


def test_a_restore_does_not_bring_back_the_pin_of_an_unrecorded_message(home, llm):
    with Live(home, llm) as live:
        live.context("记住 我对花生过敏", group=None)
        file = back_up(live.workspace)
        assert pins(live.workspace) == {"我对花生过敏"}
        live.post("events", recall_event(1, group=None))
    restore_into(live.workspace, file)
    with live.workspace as restored:
        assert pins(restored) == set()


def test_a_request_that_is_recalled_at_once_pins_nothing(start_live):
    live = start_live()
    qq = live.connect()
    for thing in ("芒果", "荔枝", "榴莲"):
        qq.recall(qq.say(f"记住 我喜欢吃{thing}", at=BOT))
    live.settle()
    wait_until(lambda: not pins(live.workspace))
