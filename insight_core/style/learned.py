"""What one group has taught, read from its files and kept current."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from insight_core.base.errors import NotFoundError
from insight_core.base.materialized import Watched, read_document
from insight_core.base.safety import SafetyFilter
from insight_core.base.settings import GroupSettings
from insight_core.style.backups import profile_path, read_profile
from insight_core.style.bans import NO_RULINGS, REVIEW_FILE, Review
from insight_core.style.direct import DirectReply
from insight_core.style.documents import REPLY_SHAPE_FILE, ReplyShape
from insight_core.style.guidance import Guidance, StyleGuide
from insight_core.style.voice.card import card_without
from insight_core.style.voice.documents import VOICE_FILE, Voice


class _Card(NamedTuple):
    text: str
    made_from: tuple[Voice, Review, SafetyFilter]


class LearnedStyle:
    """Every lookup checks the files, so that a ban or a rollback is felt on the next one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._review = Watched(folder / REVIEW_FILE, partial(read_document, model=Review), check_every=0)
        self._shape = Watched(
            folder / REPLY_SHAPE_FILE, partial(read_document, model=ReplyShape), check_every=0
        )
        self._voice = Watched(folder / VOICE_FILE, partial(read_document, model=Voice), check_every=0)
        self._card: _Card | None = None
        self._pipeline: str | None = None
        self._guide: Watched[StyleGuide] | None = None
        self._missing_pin: str | None = None

    @property
    def problems(self) -> list[str]:
        """What was wrong with the files at the last lookups."""
        files = (self._review, self._shape, self._voice, self._guide)
        return [each for each in (self._missing_pin, *(file and file.problem for file in files)) if each]

    def guidance(
        self, text: str, settings: GroupSettings, safety: SafetyFilter, recent_replies: Sequence[str] = ()
    ) -> Guidance:
        """`recent_replies` are the bot's own, oldest first."""
        guide, review = self._current(settings)
        return guide.look_up(text, settings, safety, recent_replies, review) if guide else Guidance()

    def direct_reply(
        self, text: str, settings: GroupSettings, safety: SafetyFilter, recent_replies: Sequence[str] = ()
    ) -> DirectReply | None:
        """The caller keeps to `guidance.direct_share`."""
        guide, review = self._current(settings)
        return guide.direct_reply(text, settings, safety, recent_replies, review) if guide else None

    def shape(self) -> ReplyShape | None:
        return self._shape.get()

    def voice(self) -> Voice | None:
        """None if the group has too little chat for one."""
        voice = self._voice.get()
        return voice if voice and voice.card else None

    def card(self, safety: SafetyFilter) -> str:
        """The voice as text for a system message, or nothing. Newly forbidden words are left out."""
        voice, review = self.voice(), self._review.get() or NO_RULINGS
        if not voice or (review is NO_RULINGS and self._review.problem):
            return ""
        if not self._card or self._card.made_from != (voice, review, safety):
            text = card_without(voice, lambda words: review.bans(words) or safety.hazard(words))
            self._card = _Card(text, (voice, review, safety))
        return self._card.text

    def is_banned(self, text: str) -> bool:
        return (self._review.get() or NO_RULINGS).bans(text)

    def _current(self, settings: GroupSettings) -> tuple[StyleGuide | None, Review]:
        """No guide if a pinned profile is gone: the current one is what the operator turned away from."""
        review = self._review.get() or NO_RULINGS
        if review is NO_RULINGS and self._review.problem:
            return None, review  # there are rulings, and we cannot tell what they forbid
        pipeline = review.pin or settings.active_pipeline
        if pipeline != self._pipeline:
            self._switch_to(pipeline)
        return self._guide.get() if self._guide else None, review

    def _switch_to(self, pipeline: str) -> None:
        try:
            path = profile_path(self._folder, pipeline)
        except NotFoundError as error:
            self._pipeline, self._guide, self._missing_pin = None, None, str(error)
        else:
            self._pipeline, self._missing_pin = pipeline, None
            self._guide = Watched(path, _load_guide, check_every=0)


def _load_guide(path: Path) -> StyleGuide:
    return StyleGuide(read_profile(path))
