"""A day of the longest messages, through the live bot, on the default budget."""

import random
from itertools import count

from insight_core.base.clock import HOUR
from insight_core.pipeline.overview import status_rows
from insight_core.pipeline.status import State
from tests.llm.test_budget import spent
from tests.support.chat import exchanges, group, store, sweep
from tests.support.live import numbered_replies
from tests.support.scripted_llm import Response, accept_all
from tests.support.simulation import MIDNIGHT

GROUPS = [str(number) for number in range(701, 707)]
LONGEST = 700  # characters; a prompt takes no more of one message
WORDS = "今天火锅加班下雨考试游戏电影跑步奶茶搬家旅游做饭"


def most_tokens(request):
    """The dearest that a provider can be: a token for each byte, and the whole output limit."""
    return len(request.text.encode()), request.body["max_tokens"]


def test_it_stays_under_the_ceiling_and_answers_in_the_evening(start_live, llm, clock):
    reply, chance, members = numbered_replies(), random.Random(0), count(30_000)

    def answer(request):
        body = (accept_all if request.user.startswith('{"items"') else reply)(request).body
        usage = dict(zip(("prompt_tokens", "completion_tokens"), most_tokens(request), strict=True))
        return Response(body | {"usage": usage})

    def billed():
        return sum(sum(most_tokens(request)) for request in llm.requests)

    def call_every_group(hour):
        """How many are answered."""
        clock.now, before = MIDNIGHT + hour * HOUR, len(qq.sent)
        for name in GROUPS:
            qq.say("小鉴 " + "".join(chance.choices(WORDS, k=LONGEST)), group=name, user=str(next(members)))
        live.settle()
        return len(qq.sent) - before

    llm.script, clock.now = answer, MIDNIGHT
    live = start_live(clock=clock)
    workspace, qq = live.workspace, live.connect()
    store(workspace, [each for name in GROUPS for each in exchanges(240, group=name)])
    sweep(workspace, max_pairs=240)
    assert 800_000 < billed() < 1_000_000
    rows = status_rows(workspace, [group(workspace, name) for name in GROUPS])
    assert State.AWAITING_BUDGET in {row["state"] for row in rows}

    by_day = [call_every_group(half_hour / 2) for half_hour in range(36)]
    assert (by_day[0], by_day[-1]) == (len(GROUPS), 0)
    health = live.http.get("/healthz").json()
    assert "ceiling of 3,000,000 tokens" in "".join(health["warnings"])

    clock.now = MIDNIGHT + 18 * HOUR
    sweep(workspace, max_pairs=240)
    assert [call_every_group(hour) for hour in range(18, 24)] == [len(GROUPS)] * 6
    assert [call_every_group(23 + tenth / 10) for tenth in range(1, 10)][-1] == 0
    assert 2_950_000 < billed() == spent(workspace).day_tokens <= 3_000_000
