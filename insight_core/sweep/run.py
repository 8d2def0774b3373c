"""One sweep over many groups, in which each group stands or falls alone."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from insight_core.clock import HOUR
from insight_core.erasure.upkeep import make_deletions
from insight_core.errors import InsightError, describe
from insight_core.files import digest
from insight_core.llm import Gate
from insight_core.store.chats import Chat
from insight_core.store.progress import Progress, Retry, get_progress, update_progress
from insight_core.sweep.checks import CHECKS, Check
from insight_core.sweep.damage import FILES, files_digest
from insight_core.sweep.link_model import usable_link_model
from insight_core.sweep.llm_labelling import LlmLabelling
from insight_core.sweep.local_labelling import label_locally
from insight_core.sweep.options import FREQUENT_ASSETS, Asset, SweepOptions
from insight_core.sweep.pairing import collect_pairs
from insight_core.sweep.planning import settings_digest
from insight_core.sweep.rebuild import rebuild
from insight_core.sweep.status import holdup_note
from insight_core.sweep.vetting import vet_lexicons
from insight_core.sweep.views import Built
from insight_core.threads import LinkModel
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GroupOutcome:
    chat: Chat
    news: dict[Asset, Built] = field(default_factory=dict)  # only what is worth an event
    complaints: dict[Check, str] = field(default_factory=dict)
    turned: list[Check] = field(default_factory=list)  # newly failing, or newly passing


class Sweep:
    def __init__(self, workspace: Workspace, gate: Gate | None, options: SweepOptions) -> None:
        """With no gate, the local labeller does the labelling."""
        self.failures: dict[Chat, str] = {}
        self.holdups: set[str] = set()
        self._workspace = workspace
        self._gate = gate
        self._options = options

    def run(self, chats: Sequence[Chat]) -> Iterator[GroupOutcome]:
        """A group counts as swept once the caller has taken its outcome and asked for the next."""
        if self._options.is_whole:
            self._delete_what_is_due()
        # Groups that share a budget go through each stage together. With no LLM each goes through alone,
        # while what was worked out about its texts is still cached.
        model = (
            usable_link_model(self._workspace.home) if Asset.CANDIDATE_PAIRS in self._options.assets else None
        )
        for cohort in [chats] if self._gate else [[chat] for chat in chats]:
            yield from self._run_stages(cohort, model)
        self._record_failures()

    def _delete_what_is_due(self) -> None:
        try:
            make_deletions(self._workspace)
        except (InsightError, OSError) as error:  # it stays due, and must not stop every group's learning
            log.error("An erasure or the retention period is still to be applied: %s", error)

    def _run_stages(self, chats: Sequence[Chat], model: LinkModel | None) -> Iterator[GroupOutcome]:
        options = self._options
        if model:
            for chat in chats:
                with self._guard(chat):
                    collect_pairs(self._workspace, chat, model, afresh=options.backfill)
        if Asset.LABELED_EXAMPLES in options.assets:
            self._label(self._standing(chats))
        if self._gate and options.explain_slang and Asset.GROUP_LEXICON in options.assets:
            asyncio.run(vet_lexicons(self._workspace, self._gate, self._standing(chats), self._guard))
        for chat in self._standing(chats):
            with self._guard(chat):
                with self._workspace.store.read() as connection:
                    before = get_progress(connection, chat.id)
                outcome = self._build(chat, before)
                yield outcome
                self._settle(outcome, before)

    def _label(self, chats: Sequence[Chat]) -> None:
        options = self._options
        if self._gate is None:
            for chat in chats:
                with self._guard(chat):
                    label_locally(self._workspace, chat, redo_stale=options.redo_stale)
            errors = {}
        elif options.label_pending or options.redo_stale:
            errors = asyncio.run(LlmLabelling(self._workspace, self._gate, options, self._guard).run(chats))
        else:
            return
        for chat in chats:
            note = holdup_note(errors.get(chat))
            self.holdups.update([note] if note else [])
            with self._workspace.store.write() as connection:
                update_progress(connection, chat.id, holdup=note)

    def _build(self, chat: Chat, before: Progress) -> GroupOutcome:
        if before.failure and self._options.is_whole:
            with self._workspace.store.write() as connection:
                update_progress(connection, chat.id, failure=None)
        built = rebuild(
            self._workspace,
            chat,
            self._options.assets,
            # After a failure even an unused asset is red, and only a report turns it green.
            build_unused=self._options.backfill or before.failure is not None,
            write_unused=self._options.partitioned,
        )
        verdicts = {
            check: check.run(self._workspace, chat) for check in CHECKS if check.name in self._options.checks
        }
        return GroupOutcome(
            chat,
            {asset: output for asset, output in built.items() if self._is_news(asset, output, before)},
            {check: complaint for check, complaint in verdicts.items() if complaint},
            [
                check
                for check, complaint in verdicts.items()
                if bool(complaint) != (check.name in before.failing_checks)
            ],
        )

    def _is_news(self, asset: Asset, output: Built, before: Progress) -> bool:
        last = before.reports.get(asset)
        if last is None or self._options.backfill:
            return True
        pause = self._workspace.settings.sweep.report_every_hours * HOUR if asset in FREQUENT_ASSETS else 0
        return bool(
            last["fingerprint"] != _fingerprint(output) and self._workspace.clock() - last["at"] >= pause
        )

    def _settle(self, outcome: GroupOutcome, before: Progress) -> None:
        chat, now = outcome.chat, self._workspace.clock()
        reports = {
            asset: {"fingerprint": _fingerprint(output), "at": now} for asset, output in outcome.news.items()
        }
        files = {FILES: files_digest(self._workspace, chat)} if self._options.is_whole else {}
        values: dict[str, object] = {
            "reports": before.reports | reports | files,
            "failing_checks": sorted({*before.failing_checks} ^ {check.name for check in outcome.turned}),
        }
        if self._options.assets >= FREQUENT_ASSETS:
            values["refreshed_seq"] = chat.last_seq
        if self._options.is_whole:
            values |= {
                "swept_seq": chat.last_seq,
                "swept_revision": before.revision,
                "swept_settings": settings_digest(self._workspace, chat),
                "swept_at": now,
                "retry": None,
            }
        with self._workspace.store.write() as connection:
            update_progress(connection, chat.id, **values)

    def _record_failures(self) -> None:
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


def _fingerprint(output: Built) -> str:
    tables = {title: sorted(table.items()) for title, table in output.tables.items()}
    return digest(output.content + repr((output.figures, tables)).encode())
