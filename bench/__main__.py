"""Every benchmark, at the usual size and at ten times that: python -m bench [--data DIR] [NAME ...]"""

import argparse
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory


@dataclass(frozen=True)
class Benchmark:
    module: str
    usual: str = ""
    tenfold: str | None = None  # None where a public data set or a seeded simulation fixes the size
    always: str = ""

    @property
    def needs_data(self) -> bool:
        return "{data}" in self.always

    def arguments(self, size: str) -> list[str] | None:
        sized = self.usual if size == "usual" else self.tenfold
        return None if sized is None else f"{self.always} {sized}".split()


DATA, HOMES = "--data {data}", "--homes {homes}"
BENCHMARKS = {
    "importing": Benchmark(
        "importing", "--messages 200000 --document-mb 100", "--messages 2000000 --document-mb 1000"
    ),
    "sweep": Benchmark("sweep", tenfold="--messages 1700 --no-baselines"),
    "profiles": Benchmark("profiles", tenfold="--scale 10"),
    "runtime": Benchmark("runtime", tenfold="--groups 10240", always=HOMES),
    "endurance": Benchmark("endurance", "--messages 100000", "--messages 1000000", always=HOMES),
    "console": Benchmark("console", tenfold="--groups 10240", always=HOMES),
    "idle": Benchmark("idle", tenfold="--groups 10240", always=HOMES),
    "storage": Benchmark("storage", tenfold="--groups 1000 --no-rebuild"),
    "workers": Benchmark("workers", "--groups 24", "--groups 240"),
    "month": Benchmark("month", tenfold="--groups 2000"),
    # Here the larger size is the one that has a target.
    "dagster-storage": Benchmark(
        "dagster_storage", "--groups 102 --active 20", "--groups 1024 --active 200", "--days 6 --run-days 2"
    ),
    "recall-speed": Benchmark("recall", tenfold="--scale 10", always=f"{DATA} --only speed"),
    "recall": Benchmark("recall", always=f"{DATA} --only quality"),
    "recall-embedder": Benchmark("recall", always=f"{DATA} --embedder"),
    "examples": Benchmark("examples", always=DATA),
    "attention": Benchmark("attention", always=DATA),
    "links": Benchmark("links", always=DATA),
    "pairs": Benchmark("pairs", always=DATA),
    "history": Benchmark("history", "--messages 20000", "--messages 1000000 --log g0v", DATA),
    "labeller": Benchmark("labeller", always=DATA),
    "lexicon": Benchmark("lexicon", "--seed 11", always=DATA),
    "voice": Benchmark("voice", always=DATA),
    "mood": Benchmark("mood", always=DATA),
    "breaker": Benchmark("breaker"),
}
SIZES = ["usual", "tenfold"]


def run(name: str, size: str, data: Path | None, homes: Path) -> bool:
    """Each in a process of its own, so that none inherits another's memory or caches."""
    benchmark = BENCHMARKS[name]
    if (arguments := benchmark.arguments(size)) is None:
        return True
    if benchmark.needs_data and data is None:
        print(f"\n## {name}, {size}: skipped, as it needs --data", flush=True)
        return True
    print(f"\n## {name}, {size}", flush=True)
    filled, started = (each.format(data=data, homes=homes) for each in arguments), time.monotonic()
    status = subprocess.call([sys.executable, "-m", f"bench.{benchmark.module}", *filled])
    print(f"({'failed after ' if status else ''}{time.monotonic() - started:.0f} s)", flush=True)
    return status == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {', '.join(BENCHMARKS)}")
    parser.add_argument("--data", type=Path, help="the folder of public data sets")
    parser.add_argument("--size", choices=SIZES, help="default: both")
    parser.add_argument("--homes", type=Path, help="where to keep learned homes for another time")
    chosen = parser.parse_args()
    if unknown := set(chosen.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    with TemporaryDirectory(prefix="insight-bench-") as scratch:
        failed = [
            f"{name} ({size})"
            for size in ([chosen.size] if chosen.size else SIZES)
            for name in chosen.names or BENCHMARKS
            if not run(name, size, chosen.data, chosen.homes or Path(scratch))
        ]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
