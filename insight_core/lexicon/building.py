"""A group's lexicon as a view of the database: what the statistics find, with the stored glosses."""

from collections.abc import Sequence
from functools import cached_property

from sqlalchemy import Connection

from insight_core.base.messages.model import Speaker
from insight_core.base.messages.names import names_a_member
from insight_core.base.messages.speakers import Speakers
from insight_core.base.safety import SafetyFilter
from insight_core.base.settings import GroupSettings
from insight_core.base.settings.lexicon import LexiconSettings
from insight_core.base.text import fold, stands_in
from insight_core.db.chats import Chat
from insight_core.db.erased_names import read_erased_names
from insight_core.db.lexicon import Gloss, Line, read_glosses, read_lines
from insight_core.db.rulings import Ruling, read_rulings, unlearned_among
from insight_core.lexicon.documents import LexiconDocument, Term
from insight_core.lexicon.finding import Finding, find_terms
from insight_core.lexicon.tokens import MENTION
from insight_core.models.terms import Kind
from insight_core.style.bans import Review
from insight_core.style.local.hostility import hostile_act, is_crude
from insight_core.style.screening import Drop, screen

_SOURCES = 5
_MOST_GLOSSES = 300


class Survey:
    """One count of a group's latest messages. It reads all that it needs when it is made."""

    def __init__(
        self,
        connection: Connection,
        chat: Chat,
        settings: GroupSettings,
        speakers: Speakers,
        safety: SafetyFilter,
        until: float,
    ) -> None:
        self.settings = settings.lexicon
        self._chat = chat
        self._persona = settings.persona.name
        self._safety = safety
        self._lines = read_lines(connection, chat.id, until, self.settings.max_messages)
        self._glosses = read_glosses(connection, chat.id)
        self._erased_names = read_erased_names(connection, chat.group_id)
        rulings = read_rulings(connection, chat.id)
        self._review = Review(banned_lines=frozenset(rulings[Ruling.BANNED_LINE]))
        people = {
            user for user in {line.user_id for line in self._lines} if speakers.of(user) is Speaker.HUMAN
        }
        people -= unlearned_among(people, rulings)
        spoken = [line for line in self._lines if line.user_id in people]
        self._findings = find_terms(spoken, self.settings, self._may_learn, self._may_read)

    def unvetted(self) -> list[Finding]:
        return [finding for finding in self._findings if finding.term not in self._glosses]

    def next_batch(self) -> list[Finding]:
        """Empty until there is a full one."""
        batch = self.unvetted()[: self.settings.batch_size]
        return batch if len(batch) == self.settings.batch_size else []

    def document(self) -> LexiconDocument:
        counted = [self._counted(finding) for finding in self._findings]
        terms = [term for term in counted if term.kind is not Kind.ORDINARY][: self.settings.max_terms]
        listed = {term.term for term in terms}
        # Slang that was paid for stays known after the group has stopped saying it.
        remembered = [
            self._glossed(Term(term=gloss.term), gloss)
            for gloss in self._glosses.values()
            if gloss.kind is Kind.SLANG and gloss.term not in listed and self._may_learn(gloss.term)
        ]
        terms += [term for term in remembered if term.meaning][:_MOST_GLOSSES]
        return LexiconDocument(bot_id=self._chat.bot_id, group_id=self._chat.group_id, terms=terms)

    def may_tell(self, meaning: str) -> bool:
        return not (self._is_forbidden(meaning) or names_a_member(fold(meaning), self._names))

    def _counted(self, finding: Finding) -> Term:
        term = Term(
            term=finding.term,
            uses=len(finding.uses),
            people=len({line.user_id for line in finding.uses}),
            trending_until=finding.trending_until,
            source_ids=[line.message_id for line in witnesses(finding.uses)],
        )
        return self._glossed(term, gloss) if (gloss := self._glosses.get(finding.term)) else term

    def _glossed(self, term: Term, gloss: Gloss) -> Term:
        return term.model_copy(
            update={
                "kind": gloss.kind,
                "meaning": None if self._is_forbidden(gloss.meaning or "") else gloss.meaning,
                "source_ids": list(dict.fromkeys([*gloss.sources.values(), *term.source_ids])),
            }
        )

    def _may_learn(self, term: str) -> bool:
        return not (self._is_name(term) or self._is_forbidden(term) or is_crude(term) or hostile_act(term))

    def _may_read(self, text: str) -> bool:
        # As a pair with itself, a message that is otherwise fine is an echo.
        return screen(text, text, self._safety, len(text)) is Drop.ECHO and not self._is_ruled_out(text)

    def _is_forbidden(self, text: str) -> bool:
        return bool(self._safety.learning_hazard(text)) or self._is_ruled_out(text)

    def _is_ruled_out(self, text: str) -> bool:
        return self._review.bans(text) or self._erased_names.named_in(text)

    def _is_name(self, term: str) -> bool:
        """People shorten names, so part of one counts."""
        return names_a_member(term, self._names) or stands_in(term, self._roll)

    @cached_property
    def _names(self) -> set[str]:
        senders = {self._persona, *(line.sender_name for line in self._lines)}
        return set(map(fold, senders))

    @cached_property
    def _roll(self) -> str:
        """With the names that were only called. Where no space ends one, the rest is not part of it."""
        called = (name for line in self._lines if "@" in line.text for name in MENTION.findall(line.text))
        return "\n".join([*self._names, *(fold(name) for name in called if name.isascii())])


def has_earned_a_call(settings: LexiconSettings, asked_seq: int, reached_seq: int) -> bool:
    return reached_seq - asked_seq >= settings.messages_per_call


def witnesses(uses: Sequence[Line]) -> list[Line]:
    """The fullest use by each of a few people, which is what shows a meaning best."""
    fullest = {line.user_id: line for line in sorted(uses, key=lambda line: len(line.text))}
    return sorted(fullest.values(), key=lambda line: -line.seq)[:_SOURCES]
