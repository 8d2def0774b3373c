"""When a profile has enough, which decides how far history is read and which examples expire."""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import ceil

from insight_core.base.clock import DAY
from insight_core.base.settings.learning import ProfileSettings
from insight_core.models.labels import HOSTILE_ACTIONS, SURE
from insight_core.models.pairs import Example, PairKind


class Filling:
    """Counts the sure direct pairs that examples would give, on the way back from the present."""

    def __init__(self, settings: ProfileSettings, present: int) -> None:
        self._settings = settings
        self._expiry = present - settings.expiry_days * DAY
        self._seen: set[tuple[str, str]] = set()
        self._sure: Counter[str] = Counter()  # by author

    def add(self, example: Example) -> None:
        pair = example.source
        is_direct = pair.kind is PairKind.CONVERSATION and example.manner.action not in HOSTILE_ACTIONS
        words = pair.trigger_text, pair.reply_text
        if is_direct and example.certainty >= SURE and words not in self._seen:
            self._seen.add(words)
            self._sure[pair.reply_user_id] += 1

    def has_expired(self, time: int) -> bool:
        return time < self._expiry and self._holds(self._settings.min_examples)

    def has_room_at(self, time: int) -> bool:
        """Whether an example that old would still add to the profile."""
        return not (self._holds(self._settings.max_direct_pairs) or self.has_expired(time))

    def _holds(self, pairs: int) -> bool:
        """What one author supplies beyond their share is not counted, unless there are too few to share."""
        if len(self._seen) < pairs:
            return False
        share = self._settings.max_author_share
        if pairs < self._settings.well_filled or len(self._sure) * share < 1:
            return True
        return sum(min(count, ceil(pairs * share)) for count in self._sure.values()) >= pairs


def unexpired(newest_first: Iterable[Example], settings: ProfileSettings, present: int) -> Iterator[Example]:
    filling = Filling(settings, present)
    for example in newest_first:
        if filling.has_expired(example.source.time):
            return
        filling.add(example)
        yield example
