"""How fast memory is at full size. bench.recall runs it."""

import asyncio
import random
import time
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any

from sqlalchemy import Connection, literal, select

from bench.measure import report, scratch_home
from bench.runtime_rig import Timings, serving, time_route
from insight_core.base.clock import DAY
from insight_core.base.settings import Settings
from insight_core.db.memories import add_memory, memory_row
from insight_core.db.schema.memory import memories
from insight_core.db.schema.recall import event_revisions
from insight_core.db.scope import Viewer
from insight_core.memory.layers import add_fact, add_gap, add_skill, adjust_relation
from insight_core.models.memories import Layer, Memory, Place, Scope
from insight_core.workspace import Workspace

BOT, PERSON = "10001", "700000"
OF_THE_PERSON, IN_ALL = 10_000, 200_000
REQUESTS = 2000
LINES_AN_EVENT = 3


def events(lines: Sequence[str], rng: random.Random, count: int) -> Iterator[Memory]:
    """All of them living, and the person's spread among the others'."""
    for number in range(count):
        who = PERSON if number % (IN_ALL // OF_THE_PERSON) == 0 else str(800_000 + rng.randrange(1000))
        start = rng.randrange(len(lines))
        yield Memory(
            place=Place(BOT, Scope.PRIVATE, who),
            subject=who,
            author=who,
            text="，".join(lines[start : start + LINES_AN_EVENT]),
            time=time.time() - rng.uniform(0, 40 * DAY),
        )


def store(connection: Connection, memories_made: Iterator[Memory]) -> None:
    """In bulk, as two million calls of `add_memory` would take longer than all the rest."""
    for rows in batched(map(memory_row, memories_made), 10_000):
        connection.execute(memories.insert(), rows)
    revisions = select(memories.c.id, literal(0))
    connection.execute(event_revisions.insert().from_select(["memory_id", "revision"], revisions))


def further_layers(connection: Connection, lines: Sequence[str], rng: random.Random) -> None:
    """The person's share of each layer, after years of talk."""
    place, now = Place(BOT, Scope.PRIVATE, PERSON), time.time()

    def draft(**changes: Any) -> Memory:
        return Memory(place=place, subject=PERSON, author=PERSON, text=rng.choice(lines), time=now, **changes)

    adjust_relation(connection, draft(), closeness=1)
    for number in range(300):
        add_fact(connection, draft(topic=f"fact {number}"), single=True)
    for number in range(100):
        add_memory(connection, draft(layer=Layer.CHAPTER, topic=f"week {number}"))
        add_skill(connection, draft(), [rng.choice(lines)[:2]])
        add_gap(connection, draft())


async def time_recall(workspace: Workspace, texts: Sequence[str], *, writing: bool = False) -> Timings:
    viewer, seconds = Viewer(Place(BOT, Scope.PRIVATE, PERSON), PERSON), []
    async with workspace.gate() as gate:
        recaller = workspace.recaller(gate)
        for text in texts:
            if writing:
                with workspace.store.write() as connection:
                    add_memory(connection, Memory(place=viewer.place, text=text, time=time.time()))
            started = time.perf_counter()
            await recaller.recall(viewer, text, 5)
            seconds.append(time.perf_counter() - started)
    first, *rest = seconds
    if not writing:
        report("A first recall, which builds the index", f"{first:.2f} s")
    return Timings(rest)


def speed(lines: Sequence[str], scale: int) -> None:
    rng = random.Random(0)
    texts = rng.sample(lines, REQUESTS)
    with scratch_home() as home, Workspace.open(home, Settings()) as workspace:
        with workspace.store.write() as connection:
            store(connection, events(lines, rng, IN_ALL * scale))
            further_layers(connection, lines, rng)
        report(
            f"Recall among {OF_THE_PERSON * scale:,} events of {IN_ALL * scale:,}",
            asyncio.run(time_recall(workspace, texts)),
        )
        report(
            "  with a new event before each", asyncio.run(time_recall(workspace, texts[:300], writing=True))
        )
        bodies = [{"bot_id": BOT, "scope": "private", "user_id": PERSON, "text": text} for text in texts]
        with serving(home) as server:
            time_route(server, "/v1/recall", bodies[:1])
            for route, field in (("/v1/recall", "items"), ("/v1/context", "prompt")):
                timings, answers = time_route(server, route, bodies)
                filled = sum(bool(answer[field]) for answer in answers) / len(answers)
                report(route, f"{timings}; {filled:.0%} not empty, {server.resident_mb():.0f} MB")
