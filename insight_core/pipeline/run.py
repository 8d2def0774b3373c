"""One sweep over many groups, in which each group stands or falls alone."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from insight_core.base.clock import HOUR
from insight_core.base.errors import describe
from insight_core.db.chats import Chat
from insight_core.db.pairs import backlog
from insight_core.db.progress import Progress, Retry, get_progress, update_progress
from insight_core.llm import Gate
from insight_core.pipeline.checks import CHECKS, Check
from insight_core.pipeline.damage import FILES, files_digest
from insight_core.pipeline.link_model import usable_link_model
from insight_core.pipeline.llm_labelling import LlmLabelling
from insight_core.pipeline.local_labelling import label_locally
from insight_core.pipeline.options import SweepOptions
from insight_core.pipeline.pairing import collect_pairs
from insight_core.pipeline.planning import settings_digest
from insight_core.pipeline.rebuild import rebuild
from insight_core.pipeline.stage import Cadence, Report, Stage
from insight_core.pipeline.stages import STAGES, with_cadence
from insight_core.pipeline.status import holdup_note, set_aside_note
from insight_core.pipeline.trust_record import TrustRecord
from insight_core.pipeline.vetting import vet_lexicons
from insight_core.style.label_trust import SetAside, Trust
from insight_core.threads import LinkModel
from insight_core.workspace import Workspace


@dataclass(frozen=True)
class GroupOutcome:
    chat: Chat
    before: Progress
    news: dict[str, Report] = field(default_factory=dict)  # only what is worth an event
    complaints: dict[Check, str] = field(default_factory=dict)
    turned: list[Check] = field(default_factory=list)  # newly failing, or newly passing


class Sweep:
    """Its stages can also be run one by one, by different processes, and each can be run again."""

    def __init__(self, workspace: Workspace, gate: Gate | None, options: SweepOptions) -> None:
        """With no gate, the local labeller does the labelling."""
        self.failures: dict[Chat, str] = {}
        self.holdups: set[str] = set()
        self.calls_llm = bool(gate) and (options.label_pending or options.redo_stale or options.explain_slang)
        self._workspace = workspace
        self._gate = gate
        self._options = options

    def run(self, chats: Sequence[Chat]) -> Iterator[GroupOutcome]:
        if self._options.partitioned:
            self._forget_reports(chats)
        # Groups that share a budget go through these stages together. With no LLM each goes through alone,
        # while what was worked out about its texts is still cached.
        if self.calls_llm:
            self.pair(chats)
            self.ask_llm(chats)
        yield from self.build(chats)
        self.record_failures()

    def pair(self, chats: Sequence[Chat]) -> None:
        if "candidate_pairs" in self._options.assets:
            afresh = self._options.backfill
            provisional = self._gate is not None or "labeled_examples" not in self._options.assets
            for chat in chats:
                with self._guard(chat):
                    collect_pairs(
                        self._workspace, chat, self._link_model, afresh=afresh, provisional=provisional
                    )

    def ask_llm(self, chats: Sequence[Chat]) -> None:
        workspace, gate, options = self._workspace, self._gate, self._options
        if gate and "labeled_examples" in options.assets and (options.label_pending or options.redo_stale):
            standing = self._standing(chats)
            errors = {}
            if options.redo_stale or not self._trust().is_resting(workspace.clock()):
                errors = asyncio.run(LlmLabelling(workspace, gate, options, self._guard).run(standing))
            for chat in standing:
                self._note_holdup(chat, holdup_note(errors.get(chat)))
        if gate and "group_lexicon" in options.assets and options.explain_slang:
            asyncio.run(vet_lexicons(workspace, gate, self._standing(chats), self._guard))

    def build(self, chats: Sequence[Chat]) -> Iterator[GroupOutcome]:
        """A group counts as swept once the caller has taken its outcome and asked for the next."""
        for outcome in self.write_files(self._standing(chats)):
            yield outcome
            with self._guard(outcome.chat):
                self._settle(outcome)

    def write_files(self, chats: Sequence[Chat]) -> Iterator[GroupOutcome]:
        """With no LLM stage to wait for, each group is also linked and labelled here."""
        aside = self._trust().aside if self._gate else None
        for chat in chats:
            if not self.calls_llm:
                self.pair([chat])
            if chat not in self.failures:
                with self._guard(chat):
                    if (self._gate is None or aside) and "labeled_examples" in self._options.assets:
                        self._label_locally(chat, aside)
                    yield self._build(chat)

    def _label_locally(self, chat: Chat, aside: SetAside | None) -> None:
        overrule = aside is not None and aside.misjudges
        label_locally(self._workspace, chat, redo_stale=self._options.redo_stale, overrule=overrule)
        note = set_aside_note(aside) if aside and (overrule or self._awaits_llm(chat)) else None
        self._note_holdup(chat, note)

    def _awaits_llm(self, chat: Chat) -> bool:
        with self._workspace.store.read() as connection:
            return backlog(connection, chat.id).pairs > 0

    def _trust(self) -> Trust:
        return TrustRecord(self._workspace.home, self._workspace.settings).read(self._workspace.clock())

    @cached_property
    def _link_model(self) -> LinkModel:
        return usable_link_model(self._workspace.home)

    def _forget_reports(self, chats: Sequence[Chat]) -> None:
        """If this run dies, Dagster turns its partitions red, and the next sweep has to report them again."""
        forgotten = dict.fromkeys([*self._options.assets, FILES])
        for chat in chats:
            with self._workspace.store.write() as connection:
                reports = get_progress(connection, chat.id).reports
                update_progress(connection, chat.id, reports=reports | forgotten)

    def _note_holdup(self, chat: Chat, note: str | None) -> None:
        self.holdups.update([note] if note else [])
        with self._workspace.store.write() as connection:
            update_progress(connection, chat.id, holdup=note)

    def _build(self, chat: Chat) -> GroupOutcome:
        with self._workspace.store.read() as connection:
            before = get_progress(connection, chat.id)
        if before.failure and self._options.is_whole:
            with self._workspace.store.write() as connection:
                update_progress(connection, chat.id, failure=None)
        on_request = with_cadence(Cadence.REQUEST)
        is_requested = self._is_request(before)
        # A run for this partition that failed or died has left them red as well.
        are_red = before.retry == Retry.MADE or any(
            before.reports.get(name, {}) is None for name in on_request
        )
        built = rebuild(
            self._workspace,
            chat,
            self._options.assets if is_requested or are_red else self._options.assets - on_request,
            # After a failure even an unused asset is red, and only a report turns it green.
            build_unused=self._options.backfill
            or before.failure is not None
            or are_red
            or not with_cadence(Cadence.EXPERIMENT).isdisjoint(before.reports),
            write_unused=self._options.partitioned,
            held_out_turns=self._options.held_out_turns if is_requested else None,
        )
        news: dict[str, Report] = {}
        for name, output in built.items():
            if self._is_news(STAGES[name], report := output.report(), before, news):
                news[name] = report
        verdicts = {
            check: check.run(self._workspace, chat) for check in CHECKS if check.name in self._options.checks
        }
        return GroupOutcome(
            chat,
            before,
            news,
            {check: complaint for check, complaint in verdicts.items() if complaint},
            [
                check
                for check, complaint in verdicts.items()
                if bool(complaint) != (check.name in before.failing_checks)
            ],
        )

    def _is_request(self, before: Progress) -> bool:
        """A run that picks its partitions or assets is one. A backfill repeats an earlier one."""
        options, was_made = self._options, not with_cadence(Cadence.REQUEST).isdisjoint(before.reports)
        return options.partitioned or not options.is_whole or (options.backfill and was_made)

    def _is_news(self, stage: Stage, report: Report, before: Progress, news: Collection[str]) -> bool:
        last = before.reports.get(stage.name)
        if last is None or self._options.backfill or last.get("basis") != _basis(stage, report):
            return True
        # Even unchanged, it has to follow its upstream, or Dagster would call it unsynced.
        for name in stage.upstream:
            if name in news or (name in STAGES and (before.reports.get(name) or last)["at"] > last["at"]):
                return True
        pause = self._workspace.settings.sweep.report_every_hours * HOUR * (stage.cadence is Cadence.REFRESH)
        return bool(
            last["fingerprint"] != report.fingerprint and self._workspace.clock() - last["at"] >= pause
        )

    def _settle(self, outcome: GroupOutcome) -> None:
        chat, before, now = outcome.chat, outcome.before, self._workspace.clock()
        reports = {
            asset: {"fingerprint": report.fingerprint, "basis": _basis(STAGES[asset], report), "at": now}
            for asset, report in outcome.news.items()
        }
        files = {FILES: files_digest(self._workspace.folder(chat))} if self._options.is_whole else {}
        values: dict[str, object] = {
            "reports": before.reports | reports | files,
            "failing_checks": sorted({*before.failing_checks} ^ {check.name for check in outcome.turned}),
        }
        if self._options.assets >= with_cadence(Cadence.REFRESH):
            values["refreshed_seq"] = chat.last_seq
        if self._options.is_whole:
            values |= {
                "swept_seq": chat.last_seq,
                "swept_revision": before.revision,
                "swept_settings": settings_digest(self._workspace.settings, chat),
                "swept_at": now,
                "retry": None,
            }
        with self._workspace.store.write() as connection:
            update_progress(connection, chat.id, **values)

    def record_failures(self) -> None:
        retries_left = self._workspace.settings.sweep.max_retries
        for chat, failure in self.failures.items():
            with self._workspace.store.write() as connection:
                retry = Retry.MADE if self._options.partitioned else get_progress(connection, chat.id).retry
                if retry is None and retries_left:
                    retry, retries_left = Retry.DUE, retries_left - 1
                # With its reports forgotten, its recovery reports every asset and turns them all green.
                update_progress(
                    connection,
                    chat.id,
                    failure=failure,
                    retry=retry,
                    reports={},
                    swept_at=self._workspace.clock(),
                )

    def _standing(self, chats: Sequence[Chat]) -> list[Chat]:
        return [chat for chat in chats if chat not in self.failures]

    @contextmanager
    def _guard(self, chat: Chat) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001  # stored, reported and retried, apart from the other groups
            self.failures[chat] = describe(error)


def _basis(stage: Stage, report: Report) -> str:
    """A change in this is reported at once, whatever the stage's cadence."""
    return f"{stage.code_version} {bool(report.waiting)}"
