"""A group as it stood before its latest exchanges."""

from collections.abc import Sequence
from dataclasses import dataclass

from insight_core.style.bans import Review
from insight_core.style.documents import Profile, ReplyShape
from insight_core.style.evaluation.exchanges import Exchange
from insight_core.style.voice.documents import Voice


@dataclass(frozen=True)
class Holdout:
    """The profile, the voice and the shape rest only on messages older than every one of `exchanges`."""

    exchanges: Sequence[Exchange]
    earlier_replies: Sequence[str]  # as many again, from just before them
    profile: Profile
    voice: Voice
    shape: ReplyShape
    review: Review
