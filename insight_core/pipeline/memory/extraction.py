"""One bot's extraction: its chats take turns, a batch each, until they are read or the budget stops them."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from zoneinfo import ZoneInfo

from insight_core.base.errors import BudgetSpent, Filtered, LlmError, Rejected
from insight_core.base.messages.speakers import Speakers
from insight_core.db.erasures import is_forgotten
from insight_core.db.extraction import save_bookmark
from insight_core.db.history import read_by_seq
from insight_core.llm import BackgroundCalls, Gate, Purpose
from insight_core.memory.extraction.batches import Line, Stretch, bookmarks_of, is_ripe, stretches
from insight_core.memory.extraction.request import (
    Finding,
    cited_lines,
    extraction_prompt,
    file_finding,
    read_findings,
)
from insight_core.models.memories import Place
from insight_core.workspace import Workspace


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    holdup: str | None = None


@dataclass(frozen=True, slots=True)
class _Found:
    place: Place
    lines: list[Line]
    findings: list[Finding]


@dataclass(frozen=True)
class Estimate:
    messages: int
    requests: int
    prompt_bytes: int


def has_work(workspace: Workspace, bot_id: str) -> bool:
    return workspace.settings.llm.configured and any(
        stretch.lines and is_ripe(stretch, workspace.settings.memory, workspace.clock())
        for stretch in chain(*_unread(workspace, bot_id, None, history=False))
    )


def estimate(workspace: Workspace, bot_id: str, group_id: str | None, *, history: bool) -> Estimate:
    messages = requests = size = 0
    for stretch in chain(*_unread(workspace, bot_id, group_id, history=history)):
        for lines in stretch.batches(workspace.settings.owner).values():
            prompt = extraction_prompt(lines, workspace.settings.timezone)
            messages, requests = messages + len(lines), requests + 1
            size += len((prompt.system + prompt.user).encode())
    return Estimate(messages, requests, size)


async def extract(
    workspace: Workspace,
    gate: Gate,
    bot_id: str,
    group_id: str | None = None,
    *,
    history: bool = False,
    patient: bool = True,
) -> Tally:
    """A `patient` run leaves small batches to wait. Whatever is not read stays unread for the next run."""
    settings, tally, calls = workspace.settings, Tally(), BackgroundCalls(gate, Purpose.MEMORY)
    with workspace.home.lock(f"extraction-{bot_id}"):
        turns = deque(_unread(workspace, bot_id, group_id, history=history))
        async with gate:
            while turns and not calls.stopped:
                unread = turns.popleft()
                if (stretch := next(unread, None)) is None or (
                    patient and not is_ripe(stretch, settings.memory, workspace.clock())
                ):
                    continue
                try:
                    found = [
                        each
                        for place, lines in stretch.batches(settings.owner).items()
                        for each in await _read(calls, settings.timezone, stretch, place, lines, tally)
                    ]
                except LlmError as error:
                    tally.holdup = str(error)
                    if not isinstance(error, BudgetSpent):  # nothing was sent, so it keeps its turn
                        _note_turn(workspace, stretch)
                else:
                    if _file(workspace, stretch, found, tally):
                        turns.append(unread)
    return tally


def _unread(
    workspace: Workspace, bot_id: str, group_id: str | None, *, history: bool
) -> list[Iterator[Stretch]]:
    """Each chat's stretches, the longest-waiting chat first."""
    store, settings, now = workspace.store, workspace.settings, workspace.clock()
    chats = bookmarks_of(store, settings, now, bot_id, group_id, history=history)
    return [
        stretches(store, settings, chat, bookmark, now, history=history) for chat, bookmark in chats.items()
    ]


async def _read(
    calls: BackgroundCalls, zone: ZoneInfo, stretch: Stretch, place: Place, lines: list[Line], tally: Tally
) -> list[_Found]:
    """A batch that the provider refuses is halved, until the message to blame is left out alone.

    Both halves go before any quarter: a run of refusals would be taken for an outage.
    """
    found, parts = [], deque([lines])
    while parts:
        part = parts.popleft()
        try:
            prompt = extraction_prompt(part, zone)
            findings = await calls.ask(prompt, read_findings, stretch.chat.group_id)
        except (Filtered, Rejected) as error:
            if middle := len(part) // 2:
                parts += part[:middle], part[middle:]
            elif isinstance(error, Rejected) and not calls.succeeded:
                raise
            else:
                tally.counts["refused_messages"] += 1
        else:
            tally.counts["messages"] += len(part)
            found.append(_Found(place, part, findings))
    return sorted(found, key=lambda each: each.lines[0].message.seq)


def _file(workspace: Workspace, stretch: Stretch, found: list[_Found], tally: Tally) -> bool:
    chat = stretch.chat
    with workspace.store.write() as connection:
        # A message may have been recalled, or a member erased, while the model was reading.
        seqs = [line.message.seq for line in stretch.lines]
        standing = {each.seq for each in read_by_seq(connection, chat, Speakers(), seqs) if each.text}
        for batch in found:
            if is_forgotten(connection, *{line.message.user_id for line in batch.lines}):
                return False  # any finding might hold their words, so the next run reads it without them
        for batch in found:
            for finding in batch.findings:
                cited = {line.message.seq for line in cited_lines(finding, batch.lines)}
                if cited and cited <= standing:
                    filed = file_finding(
                        connection, finding, batch.lines, chat.id, batch.place, workspace.settings
                    )
                    tally.counts.update([f"{filed.layer}s"] if filed else [])
        save_bookmark(connection, replace(stretch.then, served_at=workspace.clock()))
    return True


def _note_turn(workspace: Workspace, stretch: Stretch) -> None:
    """A chat whose batch always fails must not stay in front of the others."""
    with workspace.store.write() as connection:
        save_bookmark(connection, replace(stretch.before, served_at=workspace.clock()))
