"""A group's real exchanges, each with the chat that led up to it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, takewhile

from insight_core.base.clock import HOUR
from insight_core.base.messages.model import Message, Speaker
from insight_core.base.messages.names import spoken_text
from insight_core.base.settings import GroupSettings
from insight_core.models.pairs import Candidate, PairKind
from insight_core.style.voice.traits import written_lines

_SURE_LINK = 0.7


@dataclass(frozen=True, slots=True)
class Exchange:
    earlier: Sequence[Message]
    trigger: Message
    reply: str  # a bubble a line, without media or whom it addresses


def is_real(pair: Candidate) -> bool:
    """Whatever its label: those that make good examples are not typical of how people answer."""
    return pair.kind is PairKind.CONVERSATION and (pair.quoted or pair.confidence >= _SURE_LINK)


def seqs_around(pair: Candidate, settings: GroupSettings) -> list[int]:
    """The messages that its exchange may hold."""
    limits = settings.turn
    before = range(pair.trigger_seq - limits.context_messages + 1, pair.trigger_seq + 1)
    return [*before, *range(pair.reply_seq, pair.reply_seq + limits.max_bubbles)]


def exchanges_of(
    pairs: Sequence[Candidate], messages: Collection[Message], settings: GroupSettings
) -> list[Exchange]:
    """One for each trigger, with its first reply, in the order in which the triggers were said."""
    spoken = {each.seq: each for each in messages if each.text and each.speaker is not Speaker.NOBODY}
    names = {each.sender_name.casefold() for each in messages}
    found: dict[int, Exchange] = {}
    for pair in sorted(pairs, key=lambda each: (each.time, each.reply_seq)):
        if pair.trigger_seq in found or not {pair.trigger_seq, pair.reply_seq} <= spoken.keys():
            continue
        trigger = replace(spoken[pair.trigger_seq], text=pair.trigger_text)
        turn = _turn_from(spoken[pair.reply_seq], spoken, settings)
        lines = (spoken_text(line, names) for each in turn for line in each.text.split("\n"))
        if reply := "\n".join(written_lines("\n".join(lines))):
            found[trigger.seq] = Exchange(_leading_to(trigger, pair, spoken, settings), trigger, reply)
    return sorted(found.values(), key=lambda each: (each.trigger.time, each.trigger.seq))


def _turn_from(reply: Message, spoken: Mapping[int, Message], settings: GroupSettings) -> list[Message]:
    """With what its writer added at once, since the bot's answer is a whole turn too."""

    def goes_on(seq: int) -> bool:
        return (
            seq < reply.seq + settings.turn.max_bubbles
            and (message := spoken.get(seq)) is not None
            and (message.user_id, message.quoted_seq) == (reply.user_id, None)
            and 0 <= message.time - reply.time <= settings.shape.turn_gap_seconds
        )

    return [reply, *(spoken[seq] for seq in takewhile(goes_on, count(reply.seq + 1)))]


def _leading_to(
    trigger: Message, pair: Candidate, spoken: Mapping[int, Message], settings: GroupSettings
) -> list[Message]:
    """By number as well as by time, or a log that is stamped to the minute would show the reply."""
    limits = settings.turn
    seqs = range(trigger.seq - limits.context_messages + 1, trigger.seq)
    before = (spoken[seq] for seq in seqs if seq in spoken and seq != pair.reply_seq)
    return [each for each in before if 0 <= trigger.time - each.time <= limits.context_hours * HOUR]
