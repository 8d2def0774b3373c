"""Active groups under load: python -m bench.endurance [--groups N] [--messages N] [--calls]"""

import itertools
import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench.measure import report
from bench.runtime import (
    FLOOD,
    accept_sends,
    context_requests,
    live_events,
    wait_for_commits,
)
from bench.runtime_rig import copy_of, home_options, learned_home, serving, stored_messages, time_route
from insight_core.base.home import Home
from insight_core.base.messages.addressing import names_the_bot
from insight_core.base.settings import Settings
from tests.support.chatter import Row
from tests.support.scripted_llm import ScriptedLlm, completion

# Words of the bundled sample, so that every group keeps drawing the bot.
INTERESTS = ["火锅", "游戏", "周末", "猫", "吃"]
DECLINING = json.dumps({"speak": False, "summary": "大家在闲聊"})


def talk(groups: int, messages: int, *, calls: bool) -> Iterator[Row]:
    """Without `calls`, the bot's own lines are left out, and so is whatever names it."""
    names = Settings().persona.names
    events = (
        event
        for event in live_events(groups, 2 * messages)
        if calls
        or not (
            event["user_id"] == event["self_id"] or names_the_bot(event["message"][-1]["data"]["text"], names)
        )
    )
    return itertools.islice(events, messages)


def flood(learned: Home, groups: int, messages: int, *, calls: bool) -> None:
    settings = {
        "INSIGHT_MODE": "active",
        "INSIGHT_PERSONA__INTERESTS": json.dumps(INTERESTS),
        "INSIGHT_BUDGET__DECISION": str(messages),
    }
    with (
        ScriptedLlm(lambda request: completion(DECLINING if '"speak"' in request.user else "在呢")) as llm,
        copy_of(learned) as home,
        serving(home, settings | llm.environment) as server,
        ThreadPoolExecutor(3) as beside,
        server.onebot() as socket,
    ):
        before, sent, events = stored_messages(home), 0, talk(groups, messages, calls=calls)
        beside.submit(accept_sends, socket)
        while frames := [json.dumps(event) for event in itertools.islice(events, FLOOD)]:
            sent, started, cpu = sent + len(frames), time.perf_counter(), server.cpu_seconds()
            committed = beside.submit(wait_for_commits, server, sent)
            requests = itertools.takewhile(lambda _, end=committed: not end.done(), context_requests(groups))
            probing = beside.submit(time_route, server, "/v1/context", requests, 0.05)
            for frame in frames:
                socket.send(frame)
            peak = committed.result()
            wall, cpu = time.perf_counter() - started, server.cpu_seconds() - cpu
            timings, _ = probing.result()
            report(
                f"After {sent:,} messages in {groups:,} active groups",
                f"{len(frames) / wall:,.0f} a second ({len(frames) / cpu:,.0f} a CPU second), "
                f"at most {peak:.0f} MB; /v1/context {timings}",
            )
        lost = before + sent - stored_messages(home)
        report("In all", f"{lost} lost, {len(llm.requests):,} model calls, {server.errors_logged()} errors")


if __name__ == "__main__":
    parser = home_options(__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--calls", action="store_true", help="keep the messages that wake the bot")
    chosen = parser.parse_args()
    with learned_home(chosen.groups, chosen.homes) as learned:
        flood(learned, chosen.groups, chosen.messages, calls=chosen.calls)
