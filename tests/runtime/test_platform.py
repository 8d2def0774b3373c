"""Whole turns through the fake platform: no socket, and nothing of OneBot."""

import asyncio
import time
from itertools import count

import pytest

from chat_runtime.platforms.base import Cause, Outcome
from chat_runtime.platforms.fake import FakePlatform, Posted
from insight_core.base.messages.events import MessageEvent, Role
from insight_core.base.messages.model import RawMessage
from insight_core.base.messages.parts import Image, Mention, Quote, Text
from insight_core.base.messages.segments import flatten
from tests.support.live import Live, numbered_replies

BOT, GROUP, USER = "bot", "room", "alice"
_ids = count(1)


@pytest.fixture
def bot(home, llm):
    llm.script = numbered_replies()
    with Live(home, llm, platform=lambda deliver: FakePlatform(deliver, frozenset({BOT}))) as live:
        yield live


def say(bot, *parts, role=None):
    """Returns the platform, once the message has had its effect."""
    said, runtime = flatten(parts), bot.runtime
    raw = RawMessage(
        BOT, GROUP, str(next(_ids)), int(time.time()), USER, "甲", said.text, said.mentions, said.quote_id
    )

    async def deliver():
        await runtime.platform.deliver(MessageEvent(raw, parts, role))
        await runtime.recorder.drain()
        await runtime.recorder.store([])  # its batch follows the reactions to the last one
        while not runtime.is_idle:  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    bot.run(deliver())
    return runtime.platform


def test_a_mention_is_answered_and_both_lines_are_stored(bot):
    assert say(bot, Text("早")).posted == []
    assert say(bot, Mention(BOT), Text("看"), Image("a")).posted == [Posted(BOT, GROUP, [Text("收到1")])]
    assert bot.texts(GROUP) == ["早", "看[图片]", "收到1"]
    assert (bot.turns(), bot.runtime.faults()) == ({"sent": 1}, [])


def test_an_admins_veto_recalls_the_reply(bot):
    say(bot, Mention(BOT), Text("在吗"))
    assert say(bot, Quote("sent-1"), Text("不可以"), role=Role.ADMIN).recalled == ["sent-1"]


def test_a_muted_bot_sends_nothing_more(bot):
    bot.runtime.platform.outcome, bot.runtime.platform.cause = Outcome.FAILED, Cause.MUTED
    say(bot, Mention(BOT), Text("在吗"))
    assert len(say(bot, Mention(BOT), Text("人呢")).posted) == 1
    assert bot.turns() == {"muted": 2}


def test_a_failed_send_is_neither_repeated_nor_stored(bot):
    bot.runtime.platform.outcome = Outcome.FAILED
    assert len(say(bot, Mention(BOT), Text("在吗")).posted) == 1
    assert (bot.turns(), bot.texts(GROUP)) == ({"send_failed": 1}, ["在吗"])
