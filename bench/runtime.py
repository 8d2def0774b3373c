"""A real `insight serve` under load: python -m bench.runtime [--groups N] [--homes DIR] [--only PART]"""

import itertools
import json
import random
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from websockets.sync.client import ClientConnection

from bench.measure import insight, report
from bench.runtime_rig import (
    MESSAGES_LEARNED,
    Server,
    Timings,
    against_healthz,
    bot_id,
    copy_of,
    home_options,
    learned_home,
    serving,
    stored_messages,
    time_route,
)
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.workspace import Workspace
from tests.support.chatter import Row, group_chat, interleaved, sample_rows
from tests.support.scripted_llm import ScriptedLlm, completion
from tests.support.scripted_onebot import message_event

FLOOD = 50_000
REQUESTS = 5000
HANDSHAKES = 10
PROBES = 100
SECOND_BOT = "10002"
CALLS = 100
GROUPS_IMPORTED = 128
LIVE_PER_SECOND = 200
PATIENCE = 60


def live_events(groups: int, count: int) -> Iterator[Row]:
    """Chat with its quotes, from each group in turn, under new ids and stamped with the present."""
    for row in itertools.islice(interleaved(groups, -(-count // groups)), count):
        quote = row["reply_to_message_id"]
        yield message_event(
            row["plain_text"] or "嗯",
            bot=row["bot_id"],
            group=row["group_id"],
            user=row["user_id"],
            name=row["sender_name"],
            message_id=int(row["message_id"]) ^ 1,
            quote=quote and int(quote) ^ 1,
        )


def group_ids(groups: int) -> list[str]:
    return [row["group_id"] for row in interleaved(groups, 1)]


def context_requests(groups: int) -> Iterator[Row]:
    rng, ids = random.Random(0), group_ids(groups)
    while True:
        row = rng.choice(sample_rows())
        chat = {"bot_id": row["bot_id"], "scope": "group", "group_id": rng.choice(ids)}
        yield chat | {"user_id": row["user_id"], "text": row["plain_text"]}


def wait_for_commits(server: Server, count: int) -> float:
    """Returns the most memory that the server held meanwhile."""
    deadline, peak = time.monotonic() + PATIENCE, server.resident_mb()
    while server.metric("insight_messages_stored_total") < count and time.monotonic() < deadline:
        peak = max(peak, server.resident_mb())
        time.sleep(0.05)
    return peak


def instant_model() -> ScriptedLlm:
    return ScriptedLlm(lambda _: completion("在呢"))


def accept_sends(socket: ClientConnection) -> None:
    """Without an id, so that the bot's own words are not stored and cannot hide a lost event."""
    for frame in socket:
        socket.send(json.dumps({"status": "ok", "retcode": 0, "echo": json.loads(frame)["echo"]}))


def flood(learned: Home, groups: int) -> None:
    """Some lines name or quote the bot, so in reply mode its turns run beside the recording."""
    for mode in ("listen", "reply"):
        with (
            instant_model() as llm,
            copy_of(learned) as home,
            serving(home, {"INSIGHT_MODE": mode, **llm.environment}) as server,
        ):
            before = stored_messages(home)
            frames = [json.dumps(event) for event in live_events(groups, FLOOD)]
            with ThreadPoolExecutor(2) as beside, server.onebot() as socket:
                beside.submit(accept_sends, socket)
                started, cpu = time.perf_counter(), server.cpu_seconds()
                committed = beside.submit(wait_for_commits, server, FLOOD)
                for frame in frames:
                    socket.send(frame)
                peak = committed.result()
                wall, cpu = time.perf_counter() - started, server.cpu_seconds() - cpu
                errors = server.errors_logged()
            report(
                f"{FLOOD:,} events over one WebSocket, in {mode} mode",
                f"{FLOOD / wall:,.0f} a second ({FLOOD / cpu:,.0f} a CPU second), "
                f"{before + FLOOD - stored_messages(home)} lost, at most {peak:.0f} MB, "
                f"{len(llm.requests):,} model calls, {errors} errors",
            )


def context(learned: Home, groups: int) -> None:
    with copy_of(learned) as home:
        started = time.perf_counter()
        with serving(home) as server:
            ready = time.perf_counter() - started
            report(f"Start with {groups:,} groups", f"{ready:.1f} s, {server.resident_mb():.0f} MB")
            requests = itertools.islice(context_requests(groups), REQUESTS)
            timings, answers = time_route(server, "/v1/context", requests)
            guided = sum(bool(answer["prompt"]) for answer in answers) / len(answers)
            report("/v1/context", f"{timings}; {guided:.0%} with a prompt, {server.resident_mb():.0f} MB")
            report(
                "  again", against_healthz(server, [*itertools.islice(context_requests(groups), REQUESTS)])
            )


def time_handshake(server: Server) -> float:
    started = time.perf_counter()
    with server.onebot(SECOND_BOT):
        return time.perf_counter() - started


def probe(server: Server, groups: int, circumstance: str) -> None:
    report(f"Handshake {circumstance}", Timings([time_handshake(server) for _ in range(HANDSHAKES)]))
    requests = itertools.islice(context_requests(groups), PROBES)
    timings, _ = time_route(server, "/v1/context", requests)
    report(f"/v1/context {circumstance}", timings)


def pressure(learned: Home, groups: int) -> None:
    frames = [json.dumps(event) for event in live_events(groups, FLOOD)]
    with copy_of(learned) as home, serving(home) as server, server.onebot() as socket:
        for frame in frames[: FLOOD // 2]:
            socket.send(frame)
        probe(server, groups, "during a flood")
        backlog = FLOOD // 2 - server.metric("insight_messages_stored_total")
        report("  events still to be stored when that ended", f"{backlog:,.0f}")
        wait_for_commits(server, FLOOD // 2)
        with Workspace.open(home, Settings()) as workspace, workspace.store.write():
            for frame in frames[-PROBES:]:
                socket.send(frame)
            probe(server, groups, "while the write lock is held")


def send_steadily(server: Server, events: Iterator[Row]) -> int:
    """Returns how many it sent."""
    sent, started = 0, time.monotonic()
    with server.onebot() as socket:
        for sent, event in enumerate(events, 1):
            socket.send(json.dumps(event))
            time.sleep(max(0, started + sent / LIVE_PER_SECOND - time.monotonic()))
    return sent


def write_history(path: Path, ids: Sequence[str]) -> int:
    lines = [json.dumps(row) + "\n" for group_id in ids for row in group_chat(group_id, MESSAGES_LEARNED)]
    path.write_text("".join(lines), encoding="utf-8")
    return len(lines)


def together(learned: Home, groups: int) -> None:
    """A sweep of new groups, an import and live traffic, on one SQLite file."""
    with copy_of(learned) as home, serving(home) as server, ThreadPoolExecutor(3) as beside:
        to_sweep, to_import = home.root / "first.jsonl", home.root / "second.jsonl"
        write_history(to_sweep, [str(700_000 + number) for number in range(GROUPS_IMPORTED)])
        imported = write_history(to_import, [str(800_000 + number) for number in range(4 * GROUPS_IMPORTED)])
        insight(home, "import", to_sweep)
        before = stored_messages(home)

        sweep = beside.submit(insight, home, "sweep")
        live = itertools.takewhile(lambda _: not sweep.done(), live_events(min(groups, 32), FLOOD))
        sending = beside.submit(send_steadily, server, live)
        # Loading Dagster takes the sweep's first seconds, in which it writes nothing.
        importing = beside.submit(import_once_sweeping, home, to_import)
        requests = itertools.takewhile(lambda _: not sweep.done(), context_requests(groups))
        timings, _ = time_route(server, "/v1/context", requests, pause=0.005)

        wait_for_commits(server, sent := sending.result())
        report("/v1/context beside a sweep, an import and live traffic", timings)
        report(f"  the sweep, of {GROUPS_IMPORTED} new groups and the live ones", sweep.result())
        report(f"  the import, of {imported:,} messages", importing.result())
        lost = before + imported + sent - stored_messages(home)
        report(
            f"  {sent:,} live events",
            f"{lost} lost in all, {server.errors_logged()} errors, {server.resident_mb():.0f} MB",
        )


def import_once_sweeping(home: Home, file: Path) -> object:
    folders, deadline = home.data / "groups" / bot_id(), time.monotonic() + PATIENCE
    while not any(folders.glob("700*")) and time.monotonic() < deadline:
        time.sleep(0.2)
    return insight(home, "import", file)


def first_send(learned: Home, groups: int) -> None:
    no_delays = dict.fromkeys(
        (
            "INSIGHT_TURN__BURST_SECONDS",
            "INSIGHT_SENDING__GAP_SECONDS",
            "INSIGHT_SENDING__MAX_TYPING_SECONDS",
        ),
        "0",
    )
    with (
        instant_model() as llm,
        copy_of(learned) as home,
        serving(home, {"INSIGHT_MODE": "reply", **no_delays, **llm.environment}) as server,
        server.onebot() as socket,
    ):
        seconds = []
        for number, group_id in enumerate(group_ids(groups)[:CALLS], 1):
            started = time.perf_counter()
            socket.send(json.dumps(message_event("今天好累啊", bot=bot_id(), group=group_id, at=bot_id())))
            call = json.loads(socket.recv(PATIENCE))
            seconds.append(time.perf_counter() - started)
            sent = {"status": "ok", "retcode": 0, "data": {"message_id": number}, "echo": call["echo"]}
            socket.send(json.dumps(sent))
            time.sleep(0.03)
        report("From an @ to the first send, with no model or pause", Timings(seconds))


PARTS = {part.__name__: part for part in (flood, context, pressure, together, first_send)}

if __name__ == "__main__":
    parser = home_options(__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    chosen = parser.parse_args()
    with learned_home(chosen.groups, chosen.homes) as learned:
        for name in chosen.only or PARTS:
            PARTS[name](learned, chosen.groups)
            report("  load average", f"{psutil.getloadavg()[0]:.1f} on {psutil.cpu_count()} cores")
