"""Watching the labelling model through one sweep, and checking it when its record calls for that."""

import asyncio
from functools import partial
from itertools import batched

from insight_core.base.errors import LlmError, Unanswered, UnusableAnswer
from insight_core.db.chats import Chat
from insight_core.llm import BackgroundCalls
from insight_core.models.labels import Label
from insight_core.pipeline.trust_record import TrustRecord
from insight_core.style.label_check import Marks, check_pairs, mark
from insight_core.style.label_request import label_prompt, read_labels
from insight_core.style.label_trust import Trust
from insight_core.workspace import Workspace


class Supervisor:
    def __init__(self, workspace: Workspace, calls: BackgroundCalls) -> None:
        self._settings = workspace.settings.llm
        self._clock = workspace.clock
        self._record = TrustRecord(workspace.home, workspace.settings)
        self._calls = calls
        self._checking = asyncio.Lock()
        self._has_checked = False
        self._answered: list[Chat] = []
        self._unanswered: list[LlmError] = []

    @property
    def trust(self) -> Trust:
        return self._record.read(self._clock())

    async def admits(self, chat: Chat) -> bool:
        """Whether the model may have this group's batch. One that was set aside has to pass the check."""
        async with self._checking:
            trust = self.trust
            if trust.needs_check(self._clock()) or (trust.misjudges and not self._answered):
                await self._check(chat)
        return not self.trust.misjudges

    def note_answer(self, chat: Chat, labels: list[Label | None]) -> None:
        """None stands for a pair that the model has garbled for the last time."""
        self._answered.append(chat)
        now, lost = self._clock(), [not (label and label.accepted) for label in labels]
        self._record.update(now, lambda trust: trust.after_batch(lost, now))

    def note_failure(self, error: LlmError) -> None:
        """A batch has had all its attempts. An endpoint that is down says nothing of the model."""
        if isinstance(error, Unanswered | UnusableAnswer):
            self._unanswered.append(error)

    async def conclude(self) -> None:
        now, trust = self._clock(), self.trust
        if self._answered and (trust.needs_check(now) or trust.merits_check(now)):
            await self._check(self._answered[-1])
        if len(self._unanswered) > len(self._answered):
            cause = f"its requests keep failing ({self._unanswered[-1]})"
            self._record.update(now, lambda trust: trust.after_no_answers(cause, now))

    async def _check(self, chat: Chat) -> None:
        """Once a sweep at most. Its request counts as this group's."""
        marks = None if self._has_checked else await self._ask_check_pairs(chat)
        self._has_checked, now = True, self._clock()
        self._record.update(
            now, lambda trust: trust.after_check(marks, now) if marks else trust.after_missed_check(now)
        )

    async def _ask_check_pairs(self, chat: Chat) -> Marks | None:
        labels: dict[int, Label] = {}
        for batch in batched(check_pairs(), self._settings.batch_size):
            prompt = label_prompt(batch, self._settings)
            try:
                labels |= await self._calls.ask(prompt, partial(read_labels, batch=batch), chat.group_id)
            except UnusableAnswer:
                break  # the rest count as wrong
            except LlmError as error:
                self.note_failure(error)
                return None
        return mark(labels)
