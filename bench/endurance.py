"""Memory over a long run in active groups: python -m bench.endurance [--messages N] [--groups N]"""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from bench.measure import report, scratch_home
from bench.runtime import accept_sends, live_events, wait_for_commits
from bench.runtime_rig import serving, stored_messages
from tests.support.scripted_llm import ScriptedLlm, completion

STEPS = 10
SETTINGS = {"INSIGHT_MODE": "active", "INSIGHT_PERSONA__INTERESTS": '["加班", "抽卡", "蛋糕"]'}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--groups", type=int, default=200)
    size = parser.parse_args()
    events, step = live_events(size.groups, size.messages), size.messages // STEPS
    declining = completion(json.dumps({"speak": False, "summary": "在闲聊"}))
    with (
        ScriptedLlm(lambda _: declining) as llm,
        scratch_home() as home,
        serving(home, SETTINGS | llm.environment) as server,
        ThreadPoolExecutor(1) as beside,
        server.onebot() as socket,
    ):
        beside.submit(accept_sends, socket)
        started = time.perf_counter()
        for sent in range(step, size.messages + 1, step):
            for event in islice(events, step):
                socket.send(json.dumps(event))
            peak = wait_for_commits(server, sent)
            report(f"After {sent:,} messages", f"{peak:.0f} MB, {len(llm.requests):,} model calls")
        rate, lost = size.messages / (time.perf_counter() - started), size.messages - stored_messages(home)
        report("In all", f"{rate:,.0f} a second, {lost} lost, {server.errors_logged()} errors")
