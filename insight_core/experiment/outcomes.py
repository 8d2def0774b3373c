"""What the messages after a reply say about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from insight_core.base.settings import GroupSettings
from insight_core.experiment.rebukes import Rebuke, rebuke_in
from insight_core.models.exposures import Exposure, Outcome

# A message sent in the window's last second may still be on its way to the store.
RECORDING_LAG = 5


class Aim(Enum):
    """Whom a message quotes or marks with an @."""

    THE_REPLY = auto()
    THE_BOT = auto()
    ELSEWHERE = auto()
    NOBODY = auto()


@dataclass(frozen=True, slots=True)
class Reaction:
    """A human's message in the window after a reply."""

    user_id: str
    text: str
    aim: Aim
    overtaken: bool = False  # the bot had replied again by then


def outcome_of(
    exposure: Exposure, reactions: Sequence[Reaction], settings: GroupSettings, now: float
) -> Outcome | None:
    """None while a rebuke could still come."""
    window = settings.experiment
    followed_up = False
    speakers: set[str] = set()
    for reaction in reactions[: window.window_messages]:
        speakers.add(reaction.user_id)
        if reaction.aim is Aim.ELSEWHERE or (reaction.overtaken and reaction.aim is not Aim.THE_REPLY):
            continue
        is_addressee = reaction.user_id == exposure.user_id
        needed = _rebuke_needed(reaction.aim, is_addressee=is_addressee, is_alone=len(speakers) == 1)
        if rebuke_in(reaction.text, settings.persona.names) >= needed:
            return Outcome.NEGATIVE
        # A rebuke that may be meant for a member is no answer to the bot either.
        followed_up |= is_addressee and not rebuke_in(reaction.text)
    closes_at = exposure.delivered_at + window.window_seconds + RECORDING_LAG
    if len(reactions) < window.window_messages and now < closes_at:
        return None
    return Outcome.FOLLOW_UP if followed_up else Outcome.NEUTRAL


def _rebuke_needed(aim: Aim, *, is_addressee: bool, is_alone: bool) -> Rebuke:
    """The more people it could be meant for, the more plainly its words must point at the bot."""
    if aim is not Aim.NOBODY or (is_alone and is_addressee):
        return Rebuke.OF_ANYONE
    return Rebuke.OF_AN_ANSWER if is_alone else Rebuke.OF_A_BOT
