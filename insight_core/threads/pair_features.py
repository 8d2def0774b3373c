"""Features of a message beside each of its slots: timing, turn-taking, names and shared words.

"I" and "my" are the sender of the message being linked; "they" sent the message in the slot.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from insight_core.threads.arrays import (
    DISTANCE,
    EARLIER,
    SLOTS,
    WINDOW,
    Flags,
    Floats,
    Ints,
    Numbers,
    as_features,
    slot_rows,
    squash,
)
from insight_core.threads.overlap import Overlap, find_overlap
from insight_core.threads.reading import NO_ONE, Reading

_BASIC_TRAITS = 6  # the leading traits, which are all that the screen sees of a slot's text
BETWEEN = ((DISTANCE[:, None] > DISTANCE) & EARLIER).astype(np.float32)  # (slot, more recent slot)


@dataclass(frozen=True, slots=True)
class PairFeatures:
    pairs: Floats  # (message, slot, feature)
    situation: Floats  # (message, feature): the sender's standing in the chat, and the chat's pace
    traits: Floats  # (WINDOW + message, trait)
    allowed: Flags  # (message, slot)
    mine: Flags  # (message, slot)
    same_author: Floats  # (message, slot, slot)
    shared_words: Floats  # (message, slot)


@dataclass(frozen=True, slots=True)
class _Columns:
    pairs: list[ArrayLike]
    situation: list[ArrayLike]


def describe_pairs(readings: Sequence[Reading], rarity: Floats) -> PairFeatures:
    """Describe readings[WINDOW:], each from itself and the WINDOW readings before it."""
    rows = slot_rows(len(readings) - WINDOW)
    author, addressee, also_named = (column[rows] for column in _numbered_people(readings))
    time = np.array([reading.time for reading in readings])[rows]
    traits = np.array([reading.traits for reading in readings])

    spoken = (author != NO_ONE) & EARLIER
    mine = (author == author[:, :1]) & spoken
    same_author = (author[:, :, None] == author[:, None, :]).astype(np.float32)
    people = _People(author, addressee, also_named, spoken, mine, same_author, same_author * BETWEEN)
    words = find_overlap([reading.words for reading in readings], rarity)
    stems = find_overlap([reading.stems for reading in readings], rarity)

    groups = [
        _timing(time, people),
        _turn_taking(people),
        _naming(people),
        _vocabulary(words, people),
        _vocabulary(stems, people),
    ]
    basic_traits = [trait[rows] for trait in traits.T[:_BASIC_TRAITS]]
    return PairFeatures(
        pairs=as_features([column for group in groups for column in group.pairs] + basic_traits),
        situation=as_features([column for group in groups for column in group.situation]),
        traits=traits,
        allowed=spoken | ~EARLIER,
        mine=mine,
        same_author=same_author,
        shared_words=words.local,
    )


def _numbered_people(readings: Sequence[Reading]) -> NDArray[np.int16]:
    """Authors, addressees and others named. Small numbers are compared several times faster than hashes."""
    numbers = {NO_ONE: NO_ONE}
    people = [
        numbers.setdefault(person, len(numbers))
        for reading in readings
        for person in (reading.author, reading.addressee, reading.also_named)
    ]
    return np.array(people, np.int16).reshape(-1, 3).T


def first_of(flags: Flags) -> Flags:
    """Keep only the most recent flagged slot of each message."""
    return np.asarray(flags & (flags.argmax(axis=1)[:, None] == DISTANCE))


@dataclass(frozen=True, slots=True)
class _People:
    author: Ints
    addressee: Ints
    also_named: Ints
    spoken: Flags  # the slot holds an earlier message that can be a parent
    mine: Flags
    same_author: Floats
    same_author_since: Floats

    def theirs(self, values: Numbers) -> Floats:
        """Sum over the window's messages by each slot's author."""
        return _sum_where(self.same_author, values)

    def theirs_since(self, values: Numbers) -> Floats:
        """Sum over the later messages by each slot's author."""
        return _sum_where(self.same_author_since, values)

    def wrote(self, person: Ints) -> Flags:
        return np.asarray((self.author == person[:, None]) & self.spoken)


def _sum_where(relation: Floats, values: Numbers) -> Floats:
    return np.asarray(np.matmul(relation, values[:, :, None], dtype=np.float32))[:, :, 0]


def _since(flags: Flags) -> Ints:
    """How many flagged messages came after each slot."""
    return np.asarray(flags.cumsum(axis=1) - flags)


def _latest(values: Ints, flags: Flags, default: int) -> Ints:
    """The value at each message's most recent flagged slot."""
    return np.where(flags.any(axis=1), values[np.arange(len(values)), flags.argmax(axis=1)], default)


def _timing(time: Ints, people: _People) -> _Columns:
    """Durations come in seconds and relative to the chat's pace: an hour is nothing in a slow group."""
    age = np.maximum.accumulate(np.maximum(time[:, :1] - time, 0) * people.spoken, axis=1)
    pause_after = squash(np.diff(age, axis=1, prepend=0))
    known = np.maximum(people.spoken.sum(axis=1, keepdims=True), 1).astype(np.float32)
    usual_pause = pause_after.sum(axis=1, keepdims=True) / known
    mean_pause = squash(age[:, -1:] / known)
    log_age = squash(age)
    distance = np.broadcast_to(DISTANCE, age.shape)
    return _Columns(
        pairs=[
            distance == 0,
            distance == 1,
            squash(distance),
            log_age / 3,
            np.maximum(log_age - mean_pause, -1) / 2,
            (log_age - log_age[:, 1:2]) * EARLIER / 2,
            (pause_after - usual_pause) / 2,
            np.maximum(np.maximum.accumulate(pause_after, axis=1) - mean_pause, -1),
        ],
        situation=[
            usual_pause[:, 0] / 2,
            mean_pause[:, 0] / 3,
            log_age[:, 1] / 3,
            known[:, 0] / WINDOW,
            squash(_latest(age, people.mine, default=0)) / 3,
        ],
    )


def _turn_taking(people: _People) -> _Columns:
    author, spoken, mine = people.author, people.spoken, people.mine
    their_later = people.theirs_since(spoken)
    their_last = (their_later == 0) & spoken
    my_later = _since(mine)
    follows_me = np.zeros_like(mine)
    follows_me[:, :-1] = mine[:, 1:]
    precedes_me = np.zeros_like(mine)
    precedes_me[:, 1:] = mine[:, :-1]
    goes_on = np.zeros_like(mine)
    goes_on[:, :-1] = (author[:, :-1] == author[:, 1:]) & spoken[:, :-1]
    known = np.maximum(spoken.sum(axis=1), 1)
    return _Columns(
        pairs=[
            mine,
            their_last,
            squash(their_later),
            my_later == 0,
            squash(my_later),
            squash(_since(their_last & ~mine)),
            squash(people.theirs(spoken)),
            their_later + 1 == people.theirs(spoken),  # their first in the window
            follows_me,
            precedes_me,
            goes_on,
            squash(people.theirs(follows_me)),
            squash(people.theirs(precedes_me)),
        ],
        situation=[
            mine.any(axis=1),
            squash(mine.sum(axis=1)),
            squash(np.where(mine.any(axis=1), mine.argmax(axis=1), SLOTS)),
            squash(their_last.sum(axis=1)),
            squash(their_last[:, :11].sum(axis=1)),
            goes_on.sum(axis=1) / known * 2,
        ],
    )


def _naming(people: _People) -> _Columns:
    author, addressee, spoken, mine = people.author, people.addressee, people.spoken, people.mine
    addressed = (addressee != NO_ONE) & spoken
    to_me = ((addressee == author[:, :1]) | (people.also_named == author[:, :1])) & spoken
    to_my_addressee = (addressee == addressee[:, :1]) & addressed
    calls, calls_since = _calls(people, as_features([mine & addressed, ~mine & addressed]))
    by_my_addressee = people.wrote(addressee[:, 0])
    my_last_addressee = _latest(addressee, mine & addressed, default=NO_ONE)
    my_last_caller = _latest(author, to_me, default=NO_ONE)
    return _Columns(
        pairs=[
            by_my_addressee,
            people.wrote(people.also_named[:, 0]),
            to_me,
            first_of(to_me),
            addressed & ~to_me,
            to_my_addressee,
            people.wrote(my_last_addressee),
            people.wrote(my_last_caller),
            (addressee == my_last_addressee[:, None]) & addressed,
            (addressee == my_last_caller[:, None]) & addressed,
            squash(people.theirs(to_me)),
            squash(people.theirs_since(to_me)),
            squash(people.theirs(addressed & ~to_me)),
            squash(people.theirs_since(addressed & ~to_me)),
            squash(_since(to_me)),
            *np.moveaxis(squash(calls), -1, 0),
            *np.moveaxis(squash(calls_since), -1, 0),
        ],
        situation=[
            addressee[:, 0] != NO_ONE,
            by_my_addressee.any(axis=1),
            (by_my_addressee & to_me).any(axis=1),
            (mine & to_my_addressee).any(axis=1),
            squash(to_me.sum(axis=1)),
            (to_me & (_since(mine) == 0)).any(axis=1),
            (mine & addressed).sum(axis=1) / np.maximum(mine.sum(axis=1), 1),
            addressed.sum(axis=1) / np.maximum(spoken.sum(axis=1), 1) * 2,
        ],
    )


def _calls(people: _People, callers: Floats) -> tuple[Floats, Floats]:
    """How often each kind of caller addressed each slot's author: in all, and since that slot."""
    if not callers.any():
        return callers, callers
    to_them = (people.author[:, :, None] == people.addressee[:, None, :]).astype(np.float32)
    return to_them @ callers, (to_them * BETWEEN) @ callers


def _vocabulary(overlap: Overlap, people: _People) -> _Columns:
    local, cosine = overlap.local, overlap.cosine
    return _Columns(
        pairs=[
            np.log1p(overlap.rare * 2),
            np.log1p(local * 4),
            cosine * 2,
            local / (local.max(axis=1, keepdims=True) + np.float32(0.1)),
            np.log1p(people.theirs(local) * 2),
        ],
        situation=[
            np.log1p(local.sum(axis=1)),
            (cosine * people.mine).max(axis=1) * 2,
            (cosine * ~people.mine).max(axis=1) * 2,
        ],
    )
