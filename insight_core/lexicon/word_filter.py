"""Whose words, and which, a group may teach."""

from collections.abc import Sequence
from functools import cache, cached_property

from sqlalchemy import Connection

from insight_core.base.messages.model import Speaker
from insight_core.base.messages.names import names_a_member
from insight_core.base.messages.speakers import Speakers
from insight_core.base.safety import SafetyFilter
from insight_core.base.settings import GroupSettings
from insight_core.base.text import fold, stands_in
from insight_core.db.chats import Chat
from insight_core.db.erased_names import read_erased_names
from insight_core.db.lexicon import Line
from insight_core.db.rulings import Ruling, read_rulings, unlearned_among
from insight_core.lexicon.tokens import MENTION
from insight_core.style.bans import Review
from insight_core.style.local.hostility import hostile_act, is_crude
from insight_core.style.screening import Drop, screen


class WordFilter:
    def __init__(
        self,
        connection: Connection,
        chat: Chat,
        settings: GroupSettings,
        speakers: Speakers,
        safety: SafetyFilter,
        lines: Sequence[Line],
    ) -> None:
        """Members' names are taken from `lines`, when the first word is judged."""
        rulings = read_rulings(connection, chat.id)
        self.may_teach = cache(
            lambda user_id: speakers.of(user_id) is Speaker.HUMAN and not unlearned_among([user_id], rulings)
        )
        self._persona = settings.persona.name
        self._safety = safety
        self._lines = lines
        self._erased_names = read_erased_names(connection, chat.group_id)
        self._review = Review(banned_lines=frozenset(rulings[Ruling.BANNED_LINE]))

    def may_learn(self, term: str) -> bool:
        """`term` is folded."""
        return not (self.is_name(term) or self.is_forbidden(term) or is_crude(term) or hostile_act(term))

    def may_read(self, text: str) -> bool:
        # As a pair with itself, a message that is otherwise fine is an echo.
        return screen(text, text, self._safety, len(text)) is Drop.ECHO and not self._is_ruled_out(text)

    def may_tell(self, meaning: str) -> bool:
        return not (self.is_forbidden(meaning) or names_a_member(fold(meaning), self._names))

    def is_forbidden(self, text: str) -> bool:
        return bool(self._safety.learning_hazard(text)) or self._is_ruled_out(text)

    def is_name(self, term: str) -> bool:
        """People shorten names, so part of one counts."""
        return names_a_member(term, self._names) or stands_in(term, self._roll)

    def _is_ruled_out(self, text: str) -> bool:
        return self._review.bans(text) or self._erased_names.named_in(text)

    @cached_property
    def _names(self) -> set[str]:
        senders = {self._persona, *(line.sender_name for line in self._lines)}
        return set(map(fold, senders))

    @cached_property
    def _roll(self) -> str:
        """With the names that were only called. Where no space ends one, the rest is not part of it."""
        called = (name for line in self._lines if "@" in line.text for name in MENTION.findall(line.text))
        return "\n".join([*self._names, *(fold(name) for name in called if name.isascii())])
