"""A month of unequal groups under caps that bind: python -m bench.month [--groups N] [--days N]

One process does what the schedules and sensors would, on a moving clock and without Dagster, whose
storage `bench.dagster_storage` measures. It exits with an error if a cap is exceeded or a group starves.
"""

import argparse
import logging
import math
import time

from bench.measure import report, scratch_home
from insight_core.llm.budget import daily_cap
from tests.support.month import OPENINGS, QUEUES, simulate
from tests.support.scripted_llm import ScriptedLlm

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=200)
    parser.add_argument("--days", type=int, default=30)
    size = parser.parse_args()
    logging.disable(logging.WARNING)  # a spent budget is the point here
    with scratch_home() as scratch, ScriptedLlm() as endpoint:
        lived = simulate(scratch, endpoint, size.groups, size.days)

    shown = sorted({math.ceil(size.days * sixths / 6) for sixths in range(1, 7)})
    report("After day", "".join(f"{day:>9}" for day in shown))
    for figure in lived.days[0]:
        report(figure, "".join(f"{lived.days[day - 1][figure]:>9,.0f}" for day in shown))
    for paid_for in sorted(set(OPENINGS.values())):
        limit = daily_cap(lived.workspace.settings.budget, paid_for)
        report(f"Days that reached the {paid_for} cap of {limit}", lived.days_at_cap(paid_for))
    for kind in QUEUES:
        line = lived.queues[kind]
        report(
            f"{kind.capitalize()}: {line.requests} requests, up to {line.most_waiting} groups waiting",
            f"the longest wait is {line.longest_wait} days, and a fair one is {lived.fair_wait(kind)}",
        )
    report("Requests for chapters", lived.queues["chapters"].requests)
    report("Caps exceeded", len(lived.over_cap()))
    report("CPU", f"{time.process_time():.0f} s")
    if lived.over_cap() or lived.starved():
        raise SystemExit(f"Caps exceeded: {lived.over_cap()}. Queues that starved a group: {lived.starved()}")
