"""Unequal groups under caps that bind. One process does what the schedules and sensors would, on a
moving clock and without Dagster."""

import asyncio
import math
import os
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from unittest.mock import patch

import psutil
from sqlalchemy import func, select

from insight_core.admin.erasure.upkeep import try_deletions
from insight_core.admin.housekeeping import tidy_up
from insight_core.base.clock import DAY, HOUR
from insight_core.base.errors import BudgetSpent
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.db.chats import Chat, all_groups
from insight_core.db.lexicon import read_marks
from insight_core.db.schema import metadata
from insight_core.db.usage import usage_since
from insight_core.llm import Prompt, Purpose
from insight_core.llm.budget import daily_cap
from insight_core.memory.extraction.batches import bookmarks_of, is_ripe, stretches
from insight_core.models.memories import Layer
from insight_core.pipeline.memory.extraction import extract
from insight_core.pipeline.memory.summaries import unwritten, write_summaries
from insight_core.pipeline.memory.turns import can_extract, extraction_turn
from insight_core.pipeline.options import SweepOptions
from insight_core.pipeline.planning import due_for_refresh, due_for_sweep, in_serving_order, never_swept
from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.run import Sweep
from insight_core.pipeline.settlement import settle_exposures, update_verdicts
from insight_core.pipeline.stage import Cadence
from insight_core.pipeline.stages import with_cadence
from insight_core.pipeline.stages.group_lexicon import survey_of
from insight_core.workspace import Workspace
from tests.support.scripted_llm import Request, Response, ScriptedLlm
from tests.support.simulation import BOT, MIDNIGHT, TICK, Clock, Talk, is_due, scripted_answer

BURST = 30
BUSIEST_BURSTS_A_DAY = 8  # the nth group has 1/n of that, but at least one a week
KEPT_DAYS = 3  # of exposures and usage rows, so that they level off within the run
# Each queue, and the purpose whose cap pays for it.
QUEUES = {"labels": "label", "lexicon": "lexicon", "extraction": "memory", "diaries": "memory"}
# How a request of each purpose begins, so that the endpoint can keep its own count.
OPENINGS = {"items": "label", "terms": "lexicon", "messages": "memory", "notes": "memory", "chat": "chat"}
TABLES = ["messages", "pairs", "memories", "exposures", "llm_usage", "decisions"]


@dataclass
class Queue:
    """How long groups that have work waiting go without a request."""

    served_today: set[str] = field(default_factory=set)
    days_waited: Counter[str] = field(default_factory=Counter)
    longest_wait: int = 0
    most_waiting: int = 0
    requests: int = 0

    def end_day(self, waiting: set[str]) -> None:
        self.days_waited = Counter({each: self.days_waited[each] + 1 for each in waiting - self.served_today})
        self.longest_wait = max([self.longest_wait, *self.days_waited.values()])
        self.most_waiting = max(self.most_waiting, len(waiting))
        self.served_today = set()


class Month:
    def __init__(self, workspace: Workspace, clock: Clock, llm: ScriptedLlm, groups: int) -> None:
        self.queues: defaultdict[str, Queue] = defaultdict(Queue)
        self.received: Counter[tuple[str, str]] = Counter()  # by the endpoint, by day and purpose
        self.days: list[dict[str, float]] = []
        self.workspace, self._clock, self._llm = workspace, clock, llm
        self._talks = [Talk(workspace, str(500_000 + number)) for number in range(groups)]
        self._random = random.Random(0)
        # A budget that is spent early in the day must not shut out a group that talks only late.
        self._usual_hours = [self._random.randrange(24) for _ in self._talks]
        llm.script = self._answer

    def live_a_day(self) -> None:
        start, bursts = MIDNIGHT + len(self.days) * DAY, self._plan_bursts()
        settings = self.workspace.settings
        schedules: list[tuple[str, Callable[[], None]]] = [
            (settings.sweep.cron, lambda: self._sweep(due_for_sweep(self.workspace, SweepOptions()))),
            (settings.sweep.refresh_cron, lambda: self._sweep(due_for_refresh(self.workspace), refresh=True)),
            (settings.memory.extract_cron, self._extract),
            (settings.memory.diary_cron, lambda: self._sum_up("diaries", Layer.DIARY)),
            (settings.memory.chapter_cron, lambda: self._sum_up("chapters", Layer.CHAPTER)),
            (settings.housekeeping.cron, self._tidy_up),
        ]
        for tick in range(DAY // TICK):
            self._clock.now = start + tick * TICK
            settle_exposures(self.workspace)
            update_verdicts(self.workspace)
            for talk in bursts[tick]:
                talk.speak(BURST)
                self._reply(talk)
                self._sweep(never_swept(self.workspace))
            for cron, job in schedules:
                if is_due(cron, self._clock.now):
                    job()
        for name, waiting in self._waiting().items():
            self.queues[name].end_day(waiting)
        self.days.append(self._sizes())
        self._llm.requests.clear()

    def over_cap(self) -> list[tuple[str, str]]:
        budget = self.workspace.settings.budget
        return [key for key, sent in self.received.items() if sent > daily_cap(budget, key[1])]

    def days_at_cap(self, purpose: str) -> int:
        cap = daily_cap(self.workspace.settings.budget, purpose)
        return sum(sent == cap for key, sent in self.received.items() if key[1] == purpose)

    def fair_wait(self, queue: str) -> int:
        """In days: a turn for each waiting group, and a day more. Queues split a shared cap evenly."""
        purpose = QUEUES[queue]
        a_day = daily_cap(self.workspace.settings.budget, purpose) / [*QUEUES.values()].count(purpose)
        return math.ceil(self.queues[queue].most_waiting / a_day) + 1

    def starved(self) -> list[str]:
        return [name for name in QUEUES if self.queues[name].longest_wait > self.fair_wait(name)]

    def _plan_bursts(self) -> defaultdict[int, list[Talk]]:
        bursts = defaultdict(list)
        for rank, (talk, hour) in enumerate(zip(self._talks, self._usual_hours, strict=True), start=1):
            rate, day = max(BUSIEST_BURSTS_A_DAY / rank, 1 / 7), len(self.days) + rank
            for _ in range(int(rate * (day + 1)) - int(rate * day)):
                moment = (hour + self._random.uniform(0, 3 * max(1, rate))) * HOUR
                bursts[int(moment % DAY // TICK)].append(talk)
        return bursts

    def _answer(self, request: Request) -> Response:
        self.received[self.workspace.today(), OPENINGS[request.user.split('"')[1]]] += 1
        return scripted_answer(request)

    def _reply(self, talk: Talk) -> None:
        async def ask() -> None:
            async with self.workspace.gate() as gate:
                await gate.ask(Purpose.CHAT, Prompt("", '{"chat": []}', 100), talk.group_id)

        with suppress(BudgetSpent):
            asyncio.run(ask())
            talk.expose()

    def _sweep(self, chats: list[Chat], *, refresh: bool = False) -> None:
        if not chats:
            return
        options = SweepOptions(explain_slang=True)
        options = replace(options, assets=with_cadence(Cadence.REFRESH)) if refresh else options
        if options.is_whole:
            try_deletions(self.workspace)
        sweep = Sweep(self.workspace, self.workspace.gate(), options)
        with self._serving({"label": "labels", "lexicon": "lexicon"}):
            list(sweep.run(chats))
        if sweep.failures:
            raise SystemExit(f"Groups failed: {set(sweep.failures.values())}")

    def _extract(self) -> None:
        if can_extract(self.workspace, BOT):
            with self._serving({"memory": "extraction"}), extraction_turn(self.workspace, BOT) as gate:
                asyncio.run(extract(self.workspace, gate, BOT))

    def _sum_up(self, queue: str, layer: Layer) -> None:
        with self._serving({"memory": queue}):
            asyncio.run(write_summaries(self.workspace, self.workspace.gate(), BOT, layer))

    def _tidy_up(self) -> None:
        if problems := tidy_up(self.workspace).problems:
            raise SystemExit(problems[0])

    @contextmanager
    def _serving(self, queues: dict[str, str]) -> Iterator[None]:
        before = self._charged()
        yield
        for (purpose, group_id), requests in (self._charged() - before).items():
            self.queues[queues[purpose]].served_today.add(group_id)
            self.queues[queues[purpose]].requests += requests

    def _charged(self) -> Counter[tuple[str, str]]:
        with self.workspace.store.read() as connection:
            lines = usage_since(connection, self.workspace.today())
        return Counter({(line.purpose, line.group_id): line.amounts.requests for line in lines})

    def _waiting(self) -> dict[str, set[str]]:
        workspace = self.workspace
        with workspace.store.read() as connection:
            chats = all_groups(connection)
        return {
            "labels": {chat.group_id for chat in in_serving_order(workspace, chats, SweepOptions())},
            "lexicon": {chat.group_id for chat in chats if self._has_terms_to_vet(chat)},
            "extraction": {
                chat.group_id
                for chat, bookmark in bookmarks_of(
                    workspace.store, workspace.settings, workspace.clock(), BOT
                ).items()
                if any(
                    each.lines and is_ripe(each, workspace.settings.memory, workspace.clock())
                    for each in stretches(
                        workspace.store, workspace.settings, chat, bookmark, workspace.clock(), history=False
                    )
                )
            },
            "diaries": {  # a lone note needs no request
                place.key for (place, _), notes in unwritten(workspace, BOT, Layer.DIARY).items() if notes[1:]
            },
        }

    def _has_terms_to_vet(self, chat: Chat) -> bool:
        workspace, settings = self.workspace, self.workspace.settings.lexicon
        with workspace.store.read() as connection:
            if chat.last_seq - read_marks(connection, chat.id).asked_seq < settings.messages_per_call:
                return False
            survey = survey_of(GroupRecord(workspace, connection, chat))
        return len(survey.unvetted()) >= settings.batch_size

    def _sizes(self) -> dict[str, float]:
        home = self.workspace.home
        with self.workspace.store.read() as connection:
            rows = {
                f"rows of {name}": connection.execute(
                    select(func.count()).select_from(metadata.tables[name])
                ).scalar_one()
                for name in TABLES
            }
        return rows | {
            "profile backups": len(list(home.groups.glob("*/*/backups/*"))),
            "MB of groups' files": sum(path.stat().st_size for path in home.groups.rglob("*.*")) / 1e6,
            "MB of database": home.database_file.stat().st_size / 1e6,
            "MB of memory (RSS)": psutil.Process().memory_info().rss / 1e6,
        }


def simulate(home: Home, llm: ScriptedLlm, groups: int, days: int) -> Month:
    few = math.ceil(groups / 10)
    settings = Settings(
        mode="reply",
        llm=llm.settings,
        budget={"label": few, "memory": 3 * few // 2, "chat": 2 * few, "lexicon": math.ceil(few / 10)},
        lexicon={"messages_per_call": 5 * BURST, "batch_size": 1, "max_messages": 1000},
        housekeeping={"exposure_days": KEPT_DAYS, "usage_days": KEPT_DAYS},
    )
    clock = Clock()
    # The endpoint has no TLS, and loading certificates for each job would take a third of the time.
    no_certificates = patch.dict(os.environ, SSL_CERT_FILE="", SSL_CERT_DIR=str(home.root))
    with no_certificates, replace(Workspace.open(home, settings), clock=clock) as workspace:
        month = Month(workspace, clock, llm, groups)
        for _ in range(days):
            month.live_a_day()
    return month
