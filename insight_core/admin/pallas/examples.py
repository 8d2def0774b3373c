"""Taking one group's Pallas-Bot examples in as accepted pairs."""

from enum import StrEnum

from sqlalchemy import Connection, select

from insight_core.admin.pallas.formats import PallasExample
from insight_core.admin.pallas.sources import Sources
from insight_core.base.messages.model import Speaker
from insight_core.db.chats import Chat
from insight_core.db.erasures import is_erased
from insight_core.db.opt_outs import read_refusals
from insight_core.db.pairs import add_pairs, save_labels
from insight_core.db.schema.style import pairs
from insight_core.models.labels import Label, Labeller
from insight_core.models.pairs import Candidate
from insight_core.style.candidates import pair_kind
from insight_core.style.local import LocalLabeller
from insight_core.style.pairs import Pair
from insight_core.style.screening import screen
from insight_core.workspace import Workspace

PALLAS = Labeller(Labeller.IMPORTED, "pallas-bot", "")


class Fate(StrEnum):
    """What became of an example, besides the reasons that screening gives."""

    IMPORTED = "imported"
    ALREADY_LABELLED = "already_labelled"
    UNKNOWN_AUTHOR = "unknown_author"  # it could never be erased
    NOT_HUMAN = "not_human"
    NOT_ACCEPTED = "not_accepted"
    NO_ACTION = "no_action"
    OTHER_SCENE = "other_scene"
    GROUP_IS_OFF = "group_is_off"
    FORGOTTEN = "forgotten"
    RECALLED = "recalled"


class ExampleImporter:
    """One transaction's worth. The caller holds the group's lock and its row."""

    def __init__(self, workspace: Workspace, connection: Connection, chat: Chat) -> None:
        self._workspace = workspace
        self._connection = connection
        self._chat = chat
        self._sources = Sources(connection, chat)
        self._erasures = read_refusals(connection)
        self._speakers = workspace.speakers(connection, chat.group_id)

    def take(self, example: PallasExample) -> StrEnum:
        if refusal := self._refusal(example):
            return refusal
        replies = self._sources.replies(example)
        reply = next(iter(replies), None)
        trigger = self._sources.trigger(example, reply)
        if self._sources.is_recalled(example, reply, trigger):
            return Fate.RECALLED
        if any(self._is_paid_for(row.seq) for row in replies):
            return Fate.ALREADY_LABELLED
        if (label := _label(example)) is None:
            return Fate.NO_ACTION
        time, stand_in = example.created_at, self._sources.stand_in
        trigger = trigger or stand_in(example.trigger_user_id, example.trigger_text, time)
        reply = reply or stand_in(example.reply_user_id, example.reply_text, time, example.reply_message_id)
        asker, answerer = str(example.trigger_user_id), str(example.reply_user_id)
        pair = Candidate(
            reply_seq=reply.seq,
            trigger_seq=trigger.seq,
            time=time,
            trigger_id=trigger.message_id,
            reply_id=reply.message_id,
            trigger_user_id=asker,
            reply_user_id=answerer,
            trigger_text=example.trigger_text,
            reply_text=example.reply_text,
            kind=pair_kind(self._speakers.of(asker), asker, answerer),
            quoted=example.pair_relation == "quoted",
            confidence=1.0,
            score=1.0,
        )
        self._connection.execute(pairs.delete().filter_by(chat_id=self._chat.id, reply_seq=reply.seq))
        add_pairs(self._connection, self._chat.id, [pair], self._workspace.clock())
        save_labels(self._connection, self._chat.id, {reply.seq: label}, PALLAS)
        return Fate.IMPORTED

    def _refusal(self, example: PallasExample) -> StrEnum | None:
        asker, answerer = str(example.trigger_user_id), str(example.reply_user_id)
        if is_erased(self._erasures, example.created_at, asker, answerer):
            return Fate.FORGOTTEN
        if not example.is_group_chat:
            return Fate.OTHER_SCENE
        if not example.has_known_authors:
            return Fate.UNKNOWN_AUTHOR
        if (
            example.reply_is_bot
            or self._speakers.of(answerer) is not Speaker.HUMAN
            or self._speakers.of(asker) not in {Speaker.HUMAN, Speaker.OWN_BOT}
        ):
            return Fate.NOT_HUMAN
        if not (example.label.is_reply_pair and example.label.transferable):
            return Fate.NOT_ACCEPTED
        group_id = self._chat.group_id
        longest = self._workspace.settings.for_group(group_id).pairs.max_reply_length
        return screen(example.trigger_text, example.reply_text, self._workspace.safety(group_id), longest)

    def _is_paid_for(self, reply_seq: int) -> bool:
        """Otherwise its pair, if it has one, was still going to cost an LLM call."""
        labeller = select(pairs.c.labeller).filter_by(chat_id=self._chat.id, reply_seq=reply_seq)
        return self._connection.scalar(labeller) not in {None, Labeller.LOCAL}


def _label(example: PallasExample) -> Label | None:
    """Ours always name an action. Where Pallas-Bot's does not, the local labeller may know it."""
    action = example.label.action
    if action is None:
        guess = LocalLabeller.shipped().label(Pair(example.trigger_text, example.reply_text, quoted=True))
        action = guess.manner.action if guess and guess.manner else None
    return Label(True, True, example.label.manner(action)) if action else None
