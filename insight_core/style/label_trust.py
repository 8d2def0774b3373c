"""Whether the labelling model is trusted: when it is checked, set aside and tried again."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from insight_core.base.clock import DAY
from insight_core.style.label_check import Marks

_CHECK_LASTS = 7 * DAY
_REST = DAY
_WINDOW = 64  # the latest pairs, by which it is judged between checks
_MANY, _NEARLY_ALL = 1 / 3, 0.95
# How many pairs it takes ...
_TO_SUSPECT = 4  # ... nearly all lost, for a check at once
_TO_CHECK = 16  # ... many lost, for a check
_TO_CONDEMN = 24  # ... nearly all lost, to set aside even a model that passed


@dataclass(frozen=True)
class SetAside:
    cause: str
    since: float
    retry_at: float
    misjudges: bool  # its rejections are void. Otherwise it only failed to answer.


@dataclass(frozen=True)
class Trust:
    """One model's record."""

    first_used: float
    lost: tuple[bool, ...] = ()  # for each of the latest pairs: rejected, or never answered properly
    checked_at: float | None = None
    accepts_anything: bool = False
    aside: SetAside | None = None

    def is_resting(self, now: float) -> bool:
        return self.aside is not None and now < self.aside.retry_at

    @property
    def misjudges(self) -> bool:
        return self.aside is not None and self.aside.misjudges

    def needs_check(self, now: float) -> bool:
        """It is losing pairs, so a check is worth a request that a batch could have had."""
        losing = self._loses(_NEARLY_ALL, _TO_SUSPECT) or self._loses(_MANY, _TO_CHECK)
        return losing and (self.checked_at is None or now - self.checked_at >= _CHECK_LASTS)

    def merits_check(self, now: float) -> bool:
        """A routine check, which gets only a request that is left over."""
        return len(self.lost) >= _WINDOW and now - (self.checked_at or self.first_used) >= _CHECK_LASTS

    def after_batch(self, lost: Iterable[bool], now: float) -> Self:
        if self.misjudges:
            return self  # a request that was already under way
        after = replace(self, lost=(*self.lost, *lost)[-_WINDOW:], aside=None)
        return after._for_its_losses(now) if after._loses(_NEARLY_ALL, _TO_CONDEMN) else after

    def after_check(self, marks: Marks, now: float) -> Self:
        # A model that accepts everything erases nothing, so it gets a warning and keeps its job.
        if marks.passed or marks.accepted_all:
            return replace(self, checked_at=now, accepts_anything=marks.accepted_all, aside=None)
        return self._misjudging(f"it labelled {marks.right} of {marks.asked} plain test pairs rightly", now)

    def after_missed_check(self, now: float) -> Self:
        """The check could not be made, as on a spent budget, so its labels alone speak for it."""
        return self._for_its_losses(now) if self._loses(_NEARLY_ALL, _TO_SUSPECT) else self

    def after_no_answers(self, cause: str, now: float) -> Self:
        """It may be an outage, so the next sweep tries again."""
        if self.misjudges:
            return self
        since = self.aside.since if self.aside else now
        return replace(self, aside=SetAside(cause, since, retry_at=now, misjudges=False))

    def _loses(self, share: float, at_least: int) -> bool:
        return len(self.lost) >= at_least and sum(self.lost) >= share * len(self.lost)

    def _for_its_losses(self, now: float) -> Self:
        return self._misjudging(f"it rejected or garbled {sum(self.lost)} of {len(self.lost)} pairs", now)

    def _misjudging(self, cause: str, now: float) -> Self:
        aside = SetAside(cause, self.aside.since if self.aside else now, now + _REST, misjudges=True)
        return replace(self, lost=(), checked_at=None, accepts_anything=False, aside=aside)
