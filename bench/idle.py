"""What `insight up` costs while nothing is said: python -m bench.idle [--groups N] [--minutes N]"""

import signal
import socket
import sys
import time
from collections import Counter
from contextlib import suppress
from subprocess import PIPE
from typing import NamedTuple

import httpx
import psutil

from bench.measure import environment, report
from bench.runtime_rig import copy_of, home_options, learned_home
from insight_core.base.home import Home
from resources.instance.opening import open_instance

SETTLING_SECONDS = 75  # past start-up, and the first tick of each sensor
SAMPLE_SECONDS = 10
PARTS = {
    "serve": "chat runtime",
    "code-server": "code server",
    "dagster-webserver": "Dagster UI",
    "dagster-daemon": "Dagster daemon",
}
SUPERVISOR = "up and its reaper"


class Sample(NamedTuple):
    """By part. PSS falls when other programs share the same libraries; RSS is the most that it could be."""

    cpu_seconds: Counter[str]
    pss_mb: Counter[str]
    rss_mb: Counter[str]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def sample(up: psutil.Process) -> Sample:
    """Processes that have ended count with their parents."""
    taken = Sample(Counter(), Counter(), Counter())
    families = [(SUPERVISOR, [up])]
    for child in up.children():
        words = {word.rpartition("/")[2] for word in child.cmdline()}
        part = next((name for word, name in PARTS.items() if word in words), SUPERVISOR)
        families.append((part, [child, *child.children(recursive=True)]))
    for part, processes in families:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_full_info()
                taken.cpu_seconds[part] += sum(process.cpu_times()[:4])
                taken.pss_mb[part] += memory.pss / 10**6
                taken.rss_mb[part] += memory.rss / 10**6
    return taken


def activity(home: Home, since: float) -> str:
    with open_instance(home) as instance:
        ticks = sum(
            len(instance.get_ticks(state.instigator_origin_id, state.selector_id, after=since))
            for state in instance.all_instigator_state()
        )
        runs = [
            each.dagster_run.job_name
            for each in instance.get_run_records()
            if (each.end_time or since) >= since
        ]
    return f"{ticks} ticks, {len(runs)} runs {' '.join(runs)}"


def measure(home: Home, minutes: float) -> None:
    ui = free_port()
    settings = {
        "INSIGHT_SWEEP__DAGSTER_PORT": str(ui),
        "INSIGHT_SERVE__PORT": str(free_port()),
        # With a hook, all three watchers are at work. Nothing listens there.
        "INSIGHT_ALERTS__WEBHOOK_URL": f"http://127.0.0.1:{free_port()}/",
    }
    command = [sys.executable, "-m", "insight_cli", "up"]
    with psutil.Popen(command, env=environment(home, settings), stdout=PIPE, text=True) as up:
        try:
            if not any("Ctrl-C" in line for line in up.stdout):
                raise SystemExit("`insight up` did not start")
            query = {"query": "{assetNodes{id}}"}  # as if someone had opened the UI once
            httpx.post(
                f"http://127.0.0.1:{ui}/graphql", json=query, timeout=120, trust_env=False
            ).raise_for_status()
            time.sleep(SETTLING_SECONDS)
            started, samples = time.time(), [sample(up)]
            while time.time() - started < 60 * minutes:
                time.sleep(SAMPLE_SECONDS)
                samples.append(sample(up))
            seconds = time.time() - started
        finally:
            up.send_signal(signal.SIGINT)
    cpu = samples[-1].cpu_seconds - samples[0].cpu_seconds
    peak = max((each.pss_mb for each in samples), key=Counter.total)
    for part in peak:
        report(f"  {part}", f"{peak[part]:.0f} MB, {cpu[part] / seconds:.1%} of a core")
    report(
        f"All of `insight up`, over {seconds:.0f} s",
        f"at most {peak.total():.0f} MB PSS, {cpu.total():.1f} s CPU, {cpu.total() / seconds:.1%} of a core",
    )
    report("The sum of RSS", f"at most {max(each.rss_mb.total() for each in samples):.0f} MB")
    report("Dagster meanwhile", activity(home, started))


if __name__ == "__main__":
    parser = home_options(__doc__)
    parser.add_argument("--minutes", type=float, default=5)
    chosen = parser.parse_args()
    with learned_home(chosen.groups, chosen.homes) as learned, copy_of(learned) as copy:
        measure(copy, chosen.minutes)
