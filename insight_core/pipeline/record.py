"""What a stage is given: one group's rows and settings."""

from contextlib import closing
from functools import cached_property

from sqlalchemy import Connection

from insight_core.base.messages.erased_names import ErasedNames
from insight_core.base.messages.model import Speaker
from insight_core.base.messages.speakers import Speakers
from insight_core.db import pairs as pair_store
from insight_core.db.ageing import present_of
from insight_core.db.chats import Chat
from insight_core.db.erased_names import read_erased_names
from insight_core.db.history import END_OF_TIME
from insight_core.models.pairs import Candidate, PairKind
from insight_core.pipeline.status import GroupStatus, group_status
from insight_core.style.bans import Review
from insight_core.style.documents import ExampleRow
from insight_core.style.evaluation import DEFAULT_TURNS
from insight_core.style.filling import unexpired
from insight_core.style.profile import example_row
from insight_core.style.standing import read_review
from insight_core.workspace import Workspace


class GroupRecord:
    """One group's rows, each kind read at most once."""

    def __init__(
        self,
        workspace: Workspace,
        connection: Connection,
        chat: Chat,
        until: float | None = None,
        held_out_turns: int = DEFAULT_TURNS,
    ) -> None:
        self._workspace = workspace
        self.until = until  # a replay's clock, or where an evaluation stops learning
        self.held_out_turns = held_out_turns
        self.now = workspace.clock()
        self.connection = connection
        self.chat = chat
        self.settings = workspace.settings.for_group(chat.group_id)
        self.deployment = workspace.settings
        self.safety = workspace.safety(chat.group_id)

    def as_of(self, until: float) -> GroupRecord:
        """The group without what was said after `until`."""
        return GroupRecord(self._workspace, self.connection, self.chat, until)

    @cached_property
    def speakers(self) -> Speakers:
        return self._workspace.speakers(self.connection, self.chat.group_id)

    @cached_property
    def present(self) -> int:
        return present_of(self.connection, self.chat, self.now) if self.until is None else int(self.until)

    @cached_property
    def status(self) -> GroupStatus:
        return group_status(self.connection, self.chat)

    @cached_property
    def review(self) -> Review:
        return read_review(self.connection, self.chat)

    @cached_property
    def examples(self) -> list[ExampleRow]:
        allows = self.review.allows
        return [row for row in self.accepted if allows(row.example_id, (row.trigger_text, row.reply_text))]

    @cached_property
    def usable(self) -> list[ExampleRow]:
        """The examples that a profile may draw on."""
        required, approved = self.settings.profile.require_approval, self.review.approved_examples
        return [row for row in self.examples if not required or row.example_id in approved]

    @cached_property
    def accepted(self) -> list[ExampleRow]:
        """The examples before the operator's rulings."""
        chat, until = self.chat, END_OF_TIME if self.until is None else int(self.until)
        with closing(pair_store.read_examples(self.connection, chat.id, until=until)) as newest_first:
            allowed = (example for example in newest_first if self.still_allowed(example.source))
            kept = list(unexpired(allowed, self.settings.profile, self.present))
        return [example_row(chat.bot_id, chat.group_id, example) for example in reversed(kept)]

    def may_quote(self, line: str) -> bool:
        is_ruled_out = self.review.bans(line) or self._erased_names.named_in(line)
        return not (is_ruled_out or self.safety.learning_hazard(line))

    @cached_property
    def _erased_names(self) -> ErasedNames:
        return read_erased_names(self.connection, self.chat.group_id)

    def still_allowed(self, pair: Candidate) -> bool:
        """The blocklist and the lists of bots and of erased names may have grown since the pair was found."""
        asker = Speaker.OWN_BOT if pair.kind is PairKind.SELF_REFLECTION else Speaker.HUMAN
        return (
            self.speakers.of(pair.reply_user_id) is Speaker.HUMAN
            and self.speakers.of(pair.trigger_user_id) is asker
            and not self._erased_names.named_in(pair.trigger_text, pair.reply_text)
            and not (
                self.safety.learning_hazard(pair.reply_text) or self.safety.learning_hazard(pair.trigger_text)
            )
        )
