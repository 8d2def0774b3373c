"""A group's lexicon as a view of the database: what the statistics find, with the stored glosses."""

from collections.abc import Sequence

from sqlalchemy import Connection

from insight_core.base.messages.speakers import Speakers
from insight_core.base.safety import SafetyFilter
from insight_core.base.settings import GroupSettings
from insight_core.base.settings.lexicon import LexiconSettings
from insight_core.db.chats import Chat
from insight_core.db.lexicon import Gloss, Line, read_glosses, read_lines
from insight_core.lexicon.documents import LexiconDocument, Term
from insight_core.lexicon.finding import Finding, find_terms
from insight_core.lexicon.word_filter import WordFilter
from insight_core.models.terms import Kind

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
        self._glosses = read_glosses(connection, chat.id)
        lines = read_lines(connection, chat.id, until, self.settings.max_messages)
        self._filter = WordFilter(connection, chat, settings, speakers, safety, lines)
        spoken = [line for line in lines if self._filter.may_teach(line.user_id)]
        self._findings = find_terms(spoken, self.settings, self._filter.may_learn, self._filter.may_read)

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
            if gloss.kind is Kind.SLANG and gloss.term not in listed and self._filter.may_learn(gloss.term)
        ]
        terms += [term for term in remembered if term.meaning][:_MOST_GLOSSES]
        return LexiconDocument(bot_id=self._chat.bot_id, group_id=self._chat.group_id, terms=terms)

    def may_tell(self, meaning: str) -> bool:
        return self._filter.may_tell(meaning)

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
                "meaning": None if self._filter.is_forbidden(gloss.meaning or "") else gloss.meaning,
                "source_ids": list(dict.fromkeys([*gloss.sources.values(), *term.source_ids])),
            }
        )


def has_earned_a_call(settings: LexiconSettings, asked_seq: int, reached_seq: int) -> bool:
    return reached_seq - asked_seq >= settings.messages_per_call


def witnesses(uses: Sequence[Line]) -> list[Line]:
    """The fullest use by each of a few people, which is what shows a meaning best."""
    fullest = {line.user_id: line for line in sorted(uses, key=lambda line: len(line.text))}
    return sorted(fullest.values(), key=lambda line: -line.seq)[:_SOURCES]
