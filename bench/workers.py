"""Workers beside one process: python -m bench.workers [--groups N] [--messages N] [--workers N]"""

import argparse
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import psutil

from bench.measure import environment, insight, report, scratch_home
from insight_core.base.home import Home
from resources.instance.opening import open_instance
from tests.support.chatter import write_chat
from tests.support.postgres import Postgres, find_binaries
from tests.support.scripted_llm import ScriptedLlm
from tests.support.workers import Redis, steps_taken, workers


def files(home: Home) -> dict[Path, bytes]:
    return {path.relative_to(home.groups): path.read_bytes() for path in home.groups.rglob("*.*")}


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def sweep(
    name: str, size: argparse.Namespace, postgres: Postgres, count: int, extra: dict[str, str]
) -> dict[Path, bytes]:
    """A first sweep in a new home, on `count` workers. Returns its files."""
    with ExitStack() as stack:
        home = stack.enter_context(scratch_home())
        settings = f'database_url = "{postgres.new_database()}"\n'
        if count:
            broker = stack.enter_context(Redis())
            settings += f'[workers]\nbroker_url = "{broker.url}"\n'
        home.settings_file.write_text(settings)
        insight(home, "import", write_chat(home.root / "chat.jsonl", size.groups, size.messages))
        instance = stack.enter_context(open_instance(home))
        running = stack.enter_context(workers(broker, count, environment(home, extra))) if count else {}
        processes = [psutil.Process(process.pid) for process in running.values()]
        before = cpu_seconds(processes)
        cost = insight(home, "sweep", extra=extra)
        on_workers = cpu_seconds(processes) - before
        report(name, f"{cost.wall:.1f} s wall, {cost.cpu + on_workers:.1f} s CPU without the database's")
        if count:
            taken = (step for run in instance.get_runs() for step in steps_taken(instance, run.run_id))
            shards = Counter(worker for step, worker in taken if "[" in step)
            report("  Shards by worker", sorted(shards[worker] for worker in running))
            report("  Largest worker", f"{max(each.memory_info().rss for each in processes) / 2**20:.0f} MB")
        return files(home)


def compare(
    case: str, size: argparse.Namespace, postgres: Postgres, llm: ScriptedLlm, extra: dict[str, str]
) -> None:
    written = []
    for count in (0, size.workers):
        llm.requests.clear()
        written.append(
            sweep(f"{case}, {f'{count} workers' if count else 'one process'}", size, postgres, count, extra)
        )
        if extra:
            report("  Requests", len(llm.requests))
    alone, sharded = written
    same = sum(sharded.get(path) == content for path, content in alone.items())
    report("  Files equal to those of one process", f"{same:,} of {len(alone.keys() | sharded.keys()):,}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=128)
    parser.add_argument("--messages", type=int, default=1000)
    parser.add_argument("--workers", type=int, default=2)
    size = parser.parse_args()

    with Postgres(find_binaries()) as postgres, ScriptedLlm() as llm:
        compare("No LLM", size, postgres, llm, {})
        # It runs out in the second round. One request at a time, so that the same groups get the last ones.
        budget = size.groups * 3 // 2
        binding = {"INSIGHT_BUDGET__LABEL": str(budget), "INSIGHT_LLM__CONCURRENCY": "1"}
        compare(f"A budget of {budget} requests", size, postgres, llm, llm.environment | binding)
