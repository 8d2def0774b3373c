"""A command counts only when it is said to the bot, and an erasure only after its warning."""

import pytest

from insight_core.admin.erasure import is_forgotten
from insight_core.admin.health.examining import examine
from insight_core.admin.memories import find_memories
from insight_core.base.messages.addressing import commanded_bot
from insight_core.base.messages.model import Message
from insight_core.base.settings.alerts import Rule
from insight_core.db.opt_outs import has_opted_out
from tests.support.scripted_onebot import BOT, GROUP, USER, message_event, wait_until

OTHER, WORDS = "30002", "我养了紫色独角兽"


def tell(live, qq, text, **options):
    before = len(qq.sent)
    qq.say(text, **options)
    live.settle()
    return "".join(each.text for each in qq.sent[before:])


def state(live, user=USER):
    with live.workspace.store.read() as connection:
        if is_forgotten(connection, user):
            return "erased"
        return "stopped" if has_opted_out(connection, user) else "recorded"


@pytest.mark.parametrize(
    ("text", "mentions", "quoted", "counts"),
    [
        ("忘了我吧", (BOT,), None, True),
        ("忘了我吧", (BOT,), OTHER, True),
        ("忘了我吧", (), BOT, True),
        ("小鑒，忘了我吧", (), None, True),
        ("忘了我吧 @小鉴", (), None, True),
        ("忘了我吧", (), None, False),
        ("忘了我吧", (), OTHER, False),
        ("忘了我吧", (OTHER,), BOT, False),
        ("小鉴 忘了我吧", (OTHER,), None, False),
        ("忘了我吧 @小鉴的妈妈", (), None, False),
        ("忘了我吧 @我爱小鉴", (), None, False),
    ],
)
def test_whom_a_command_is_said_to(text, mentions, quoted, counts):
    message = Message(1, "1", 0, USER, "", text, mentions)
    assert commanded_bot(message, GROUP, BOT, {BOT}, ["小鉴"], quoted) == (BOT if counts else None)


def test_words_to_anyone_else_are_no_command(start_live):
    live = start_live()
    qq = live.connect()
    for text, at in [
        ("忘了我吧", None),
        ("忘了我吧", None),
        ("忘了我吧", OTHER),
        ("确定", OTHER),
        ("确认", None),
    ]:
        assert tell(live, qq, text, at=at) == ""
    assert tell(live, qq, "小鉴 记住我怕狗", at=OTHER) != "好，记住了。"
    assert "确认" in tell(live, qq, "忘记我", at=BOT)
    assert tell(live, qq, "确认") == tell(live, qq, "确定", at=OTHER) == ""
    assert (state(live), find_memories(live.workspace)) == ("recorded", [])

    assert "删掉了" in tell(live, qq, "确定", at=BOT)
    assert tell(live, qq, "可以记住我了") == tell(live, qq, "可以记住我了", at=OTHER) == ""
    assert state(live) == "erased"


def test_a_confirmation_answers_a_warning_that_was_delivered(start_live, clock):
    live = start_live(clock=clock, turn={"max_exchanges": 99})
    qq = live.connect()

    qq.event("notice", notice_type="group_ban", sub_type="ban", group_id=GROUP, user_id=BOT, duration=600)
    assert tell(live, qq, "忘记我", at=BOT) == ""
    qq.event("notice", notice_type="group_ban", sub_type="lift_ban", group_id=GROUP, user_id=BOT, duration=0)
    assert "删掉了" not in tell(live, qq, "确认", at=BOT)

    assert "找不回来" in tell(live, qq, "忘记我", at=BOT)
    assert "找不回来" in tell(live, qq, "忘记我", at=BOT)  # asking twice confirms nothing
    tell(live, qq, "确认", at=BOT, group="2")
    tell(live, qq, "算了，陪我聊天吧", at=BOT)
    tell(live, qq, "是的", at=BOT)

    assert "找不回来" in tell(live, qq, "忘记我", at=BOT)
    clock.now += 301
    tell(live, qq, "确认", at=BOT)
    assert state(live) == "recorded"


@pytest.mark.parametrize("mode", ["reply", "listen"])
def test_a_host_must_report_the_warning(start_live, mode):
    live = start_live(mode=mode)

    def hears(text):
        live.post("events", message_event(text, at=BOT))
        return live.context(text)

    for text in ("忘了我吧", "记住我怕狗", "可以记住我了"):
        assert live.context(text, addressed=False)["direct_reply"] is None
    turn = hears("忘记我")
    assert hears("确认")["direct_reply"] is None
    live.post("deliveries", {"turn_id": turn["turn_id"], "text": "怎么会忘了你呢"})
    assert hears("确认")["direct_reply"] is None
    live.post("deliveries", {"turn_id": turn["turn_id"], "text": turn["direct_reply"]})
    assert live.context("确认", addressed=False)["direct_reply"] is None
    assert state(live) != "erased"
    assert "删掉了" in hears("确认")["direct_reply"]
    assert state(live) == "erased"


def test_the_api_and_the_console_take_no_nickname_for_an_account(start_live):
    live = start_live()
    live.post("events", message_event(WORDS, name="小红"))

    def in_console(person):
        form = {"person": person, "sure": "on"}
        return live.http.post("/console/memories/forget", data=form, headers={"Accept-Language": "en"})

    assert f"nickname of {USER}" in live.post("forget", {"user_id": "小红"}, 404)["detail"]
    assert f"nickname of {USER}" in in_console("小红").text
    assert f"nickname of {USER}" in live.http.get("/console/memories", params={"person": "小红"}).text
    assert in_console("小绿").status_code == 404
    assert "No such account" in in_console("54321").text
    assert live.texts() == [WORDS]
    assert "Forgotten" in in_console(USER).text


class TestWhereTheBotOnlyListens:
    def test_the_first_at_stops_the_recording_and_the_second_erases(
        self, both_databases, start_live, insight
    ):
        live = start_live(mode="listen")
        qq = live.connect()
        qq.say(WORDS)
        qq.say("忘记我", at=BOT)
        tell(live, qq, "这句不要记")
        assert live.texts() == [WORDS]
        (problem,) = examine(live.workspace).of(Rule.CONSENT)
        assert GROUP in problem.detail
        assert USER not in str(problem)
        assert [row["user_id"] for row in insight("forget", "--waiting", "--json").rows] == [USER]

        qq.say("确认", at=BOT)
        wait_until(lambda: live.texts() == [] and not examine(live.workspace).of(Rule.CONSENT))
        assert (state(live), qq.sent, live.llm.requests) == ("erased", [], [])

    def test_nothing_else_confirms(self, start_live, clock):
        live = start_live(mode="listen", clock=clock)

        def hears(text, later=0, **options):
            live.post("events", message_event(text, time=int(clock.now) + later, **options))
            return state(live)

        assert {hears("忘记我"), hears("忘记我", at=OTHER), hears("确认", at=BOT)} == {"recorded"}
        assert {
            hears("忘记我", at=BOT),
            hears("忘记我", at=BOT),
            hears("确认"),
            hears("是的", at=BOT),
            hears("确认", at=BOT, group="2"),
            hears("确认", at=BOT, user=OTHER),
            hears("确认", at=BOT, later=301),
            hears("可以记住我了"),
        } == {"stopped"}
        assert "忘记过你" in live.context("记住我怕狗")["direct_reply"]
        assert hears("可以记住我了", at=BOT) == "recorded"
        assert examine(live.workspace).of(Rule.CONSENT) == []

    @pytest.mark.parametrize("where", [{"at": BOT}, {"group": None}])
    def test_one_list_of_events_is_followed_in_order_and_only_once(self, start_live, clock, where):
        live = start_live(mode="listen", private={"mode": "listen"}, clock=clock)
        events = [
            message_event(text, time=int(clock.now), **where) for text in (WORDS, "forget me", "confirm")
        ]
        assert live.post("events", events)["stored"] == 1
        assert (state(live), live.texts(), live.texts(f"{BOT}/{USER}")) == ("erased", [], [])

        clock.now += 10
        live.post("events", message_event("remember me again", time=int(clock.now), **where))
        live.post("events", events)
        assert state(live) == "recorded"
