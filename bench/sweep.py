"""The first `insight sweep`, beside two baselines: python -m bench.sweep [--groups N] [--messages N]"""

import argparse

from bench.measure import Cost, insight, python, report, scratch_home
from insight_core.base.home import Home
from tests.support.chatter import write_chat

TIMED_RUNS = 10


def against_bare_events(swept: Home, sweep: Cost) -> None:
    with scratch_home() as empty:
        python(swept, ["-m", "bench.sweep_baselines", "export", empty.root / "events.json"])
        bare = python(empty, ["-m", "bench.sweep_baselines", "replay", empty.root / "events.json"])
    report(
        "The same events from an empty job", f"{bare}; the sweep takes {sweep.cpu / bare.cpu:.2f}× its CPU"
    )


def against_a_run_each(groups: int, messages: int, sweep: Cost) -> None:
    with scratch_home() as home:
        insight(home, "import", write_chat(home.root / "chat.jsonl", TIMED_RUNS, messages))
        python(home, ["-m", "bench.sweep_baselines", "queue", home.root / "cost.txt"])
        wall, cpu = (
            float(each) * groups / TIMED_RUNS for each in (home.root / "cost.txt").read_text().split()
        )
    report(
        f"One run a partition, extrapolated from {TIMED_RUNS}",
        f"{wall / 60:.0f} min wall, {cpu / 60:.0f} min CPU; "
        f"{wall / sweep.wall:.0f}× and {cpu / sweep.cpu:.0f}× the sweep",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=1024)
    parser.add_argument("--messages", type=int, default=170)
    parser.add_argument("--baselines", action=argparse.BooleanOptionalAction, default=True)
    size = parser.parse_args()

    with scratch_home() as home:
        insight(home, "import", write_chat(home.root / "chat.jsonl", size.groups, size.messages))
        first = insight(home, "sweep")
        report(f"First sweep, {size.groups:,} groups of {size.messages:,} messages", first)
        report("Second sweep", insight(home, "sweep"))
        if size.baselines:
            against_bare_events(home, first)
            against_a_run_each(size.groups, size.messages, first)
