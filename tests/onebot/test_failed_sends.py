"""Whole turns whose send fails: what rests, for how long, and where the cause shows."""

import pytest
from sqlalchemy import func, select

from insight_core.base.clock import DAY
from insight_core.base.health_records import record_path
from insight_core.db.decisions import latest_decisions
from insight_core.db.schema.experiment import exposures
from tests.support.scripted_onebot import BOT, GROUP, USER, Answer, fresh_id, wait_until

OTHER_GROUP = "20002"
PAUSE = 600
MUTED = Answer(1200, message="you are muted")


class Bot:
    def __init__(self, start_live, clock):
        self._start_live, self._clock = start_live, clock
        self.restart()

    def restart(self):
        self.live = self._start_live(clock=self._clock, owner=USER)
        self.qq = self.live.connect()

    def call(self, group=GROUP, answer=None, **options):
        """Returns the turn's outcome, as it is stored."""
        self.qq.answer, before = answer or Answer(), len(self.outcomes())
        self.qq.say(f"在吗{fresh_id()}", at=BOT if group else None, group=group, **options)
        wait_until(lambda: len(self.outcomes()) > before)
        return self.outcomes()[0]

    def outcomes(self):
        with self.live.workspace.store.read() as connection:
            return [each.outcome for each in latest_decisions(connection)]

    def exposures(self):
        with self.live.workspace.store.read() as connection:
            return connection.scalar(select(func.count()).select_from(exposures))

    def health(self):
        response = self.live.http.get("/healthz")
        return response.status_code, " ".join([*response.json()["faults"], *response.json()["warnings"]])


@pytest.fixture
def bot(start_live, clock):
    return Bot(start_live, clock)


@pytest.mark.parametrize(
    ("message", "cause", "said"),
    [
        ("you are muted", "muted", "it is muted"),
        ('EventChecker Failed: {"errMsg": "全员禁言中"}', "muted", "it is muted"),
        ("发送失败，你已被移出该群", "not_in_group", "it is not in the group"),
    ],
)
def test_only_the_group_that_refused_rests_also_after_a_restart(bot, clock, llm, message, cause, said):
    assert [bot.call(answer=Answer(1200, message=message)) for _ in range(6)] == [cause] * 6
    assert (len(bot.qq.sent), len(llm.requests), bot.exposures()) == (1, 1, 0)
    bot.restart()
    assert (bot.call(), bot.call(OTHER_GROUP)) == (cause, "sent")
    status, words = bot.health()
    assert status == 200
    assert f"in group {GROUP}, account {BOT} is paused: {said}" in words
    clock.now += PAUSE
    assert (bot.call(), bot.health()) == ("sent", (200, ""))


def test_the_cause_shows_in_decisions_and_the_console(bot, insight, caplog):
    bot.call(answer=Answer(1200, message="you are muted, 悄悄话"))
    assert '"outcome": "muted"' in insight("decisions", "--json").stdout
    assert "被禁言" in bot.live.http.get("/console/decisions", headers={"Accept-Language": "zh"}).text
    assert "it is muted" in bot.live.http.get("/").text
    assert "it is muted" in caplog.text
    assert "悄悄话" not in caplog.text


def test_a_notice_ends_the_rest_or_gives_its_length(bot, clock):
    assert bot.call(answer=MUTED) == "muted"
    bot.qq.mute(0)
    assert bot.call() == "sent"
    bot.qq.mute(30 * DAY)
    bot.qq.mute(-1, group=OTHER_GROUP, user=0)
    assert bot.call() == "muted"
    bot.restart()
    assert (bot.call(), bot.call(OTHER_GROUP)) == ("muted", "muted")
    # Either may have been lifted while nothing was connected.
    clock.now += PAUSE
    assert (bot.call(), bot.call(OTHER_GROUP)) == ("muted", "sent")
    clock.now += DAY
    assert bot.call() == "sent"


def test_a_timeout_counts_as_said_and_is_never_sent_again(bot):
    for message in ("Timeout: NTEvent sendMsg", "发送超时", None):
        assert bot.call(answer=Answer(1200, message=message)) == "unconfirmed"
    assert bot.call() == "sent"
    assert [each.text for each in bot.qq.sent] == ["收到1", "收到2", "收到3", "收到4"]
    assert bot.exposures() == 4


def test_timeouts_that_were_delivered_pause_nothing(bot):
    delivered = Answer(1200, message="Timeout", echo="message_sent")
    assert [bot.call(answer=delivered) for _ in range(6)] == ["unconfirmed"] * 6
    assert bot.health() == (200, "")


def test_failures_with_no_reason_rest_their_chat_and_then_the_account(bot):
    broken = Answer(1200, message="TypeError: x is undefined")
    assert [bot.call(answer=broken) for _ in range(6)] == ["send_failed"] * 5 + ["paused"]
    assert (bot.exposures(), bot.health()[0]) == (0, 503)
    assert (bot.call(OTHER_GROUP), bot.health()[0]) == ("sent", 200)
    assert [bot.call(f"2100{number}", broken) for number in range(6)] == ["send_failed"] * 5 + ["paused"]
    assert (bot.call(OTHER_GROUP), bot.health()[0]) == ("paused", 503)


def test_risk_control_pauses_the_account_at_once(bot, clock):
    assert bot.call(answer=Answer(1200, message="账号可能被风控")) == "risk_control"
    bot.restart()
    assert (bot.call(OTHER_GROUP), bot.call(None), bot.qq.sent) == ("risk_control", "risk_control", [])
    status, words = bot.health()
    assert (status, "risk control" in words) == (503, True)
    clock.now += PAUSE
    assert (bot.call(), bot.health()) == ("sent", (200, ""))


def test_a_rate_limit_costs_a_minute(bot, clock):
    assert (bot.call(answer=Answer(1200, message="发言过于频繁")), bot.call()) == ("rate_limited",) * 2
    clock.now += 60
    assert bot.call() == "sent"


def test_a_logout_is_a_fault_until_the_account_is_back(bot, clock, llm):
    def napcats_return():
        bot.qq.heartbeat(online=False)
        bot.qq.heartbeat()

    for come_back in (
        lambda: bot.qq.event("notice", notice_type="bot_online"),
        lambda: bot.qq.say("早"),
        napcats_return,
        bot.live.connect,
    ):
        bot.qq.event("notice", notice_type="bot_offline", tag="下线通知", message="你的账号已在别处登录")
        bot.qq.heartbeat()
        assert bot.call(time=int(clock.now) - 1) == "offline"
        assert bot.health() == (503, f"account {BOT}: reported offline")
        come_back()
        wait_until(lambda: bot.health() == (200, ""))
    assert llm.requests == []


def test_a_send_can_be_the_first_sign_of_a_logout(bot):
    assert bot.call(answer=Answer(1200, message="bot is offline")) == "offline"
    assert bot.health() == (503, f"account {BOT}: reported offline")
    assert (bot.call(), bot.health()) == ("sent", (200, ""))
    bot.qq.heartbeat(online=False)
    assert bot.call(answer=Answer(100)) == "offline"


def test_a_temporary_session_is_answered_through_its_group(bot):
    assert bot.call(None, sub_type="group", group_id=int(GROUP)) == "sent"
    assert (
        bot.call(None, sub_type="group", sender={"nickname": "阿岚", "group_id": int(OTHER_GROUP)}) == "sent"
    )
    assert bot.call(None, sub_type="group", group_id=0) == bot.call(None) == "sent"
    assert {(each.action, each.user) for each in bot.qq.sent} == {("send_private_msg", USER)}
    assert [each.params.get("group_id") for each in bot.qq.sent] == [int(GROUP), int(OTHER_GROUP), None, None]


@pytest.mark.parametrize(
    ("sub_type", "answer"),
    [("group", Answer(200)), ("group", Answer(1200, message="not a friend")), ("other", Answer(100))],
)
def test_a_temporary_session_that_cannot_be_reached_says_so(bot, home, sub_type, answer):
    assert [bot.call(None, answer, sub_type=sub_type) for _ in range(6)] == ["temporary_session"] * 6
    assert (len(bot.qq.sent), bot.call(), bot.call(OTHER_GROUP, MUTED)) == (1, "sent", "muted")
    status, words = bot.health()
    assert (status, "temporary session" in words) == (200, True)
    assert f"/{USER}" not in record_path(home, "rests").read_text()
    assert USER not in words
    assert bot.call(None, sub_type="friend") == "sent"
