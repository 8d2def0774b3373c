"""Reduce each message, once, to the numbers that the features need."""

import re
from dataclasses import dataclass
from math import log1p

import numpy as np

from insight_core.base.messages.model import Message, Speaker
from insight_core.base.text import PLACEHOLDER, chinese_runs, fold, stable_hashes, terms
from insight_core.threads.arrays import Floats, Ints
from insight_core.threads.cues import cues_among
from insight_core.threads.roster import Naming, Roster

NO_ONE = -1  # never the result of hash()
_LONGEST_TEXT = 400  # the rest of a pasted log says little, and would cost without bound
_STEM_LENGTH = 4
_SMILEY = re.compile(r"[:;=]-?[()dp/](?!\w)|\[\w{1,5}\]|[\U0001f300-\U0001faff]")
_TECHNICAL = re.compile(r"[`/=_{$]| -\w")


@dataclass(frozen=True, slots=True)
class Reading:
    """People are hashes of their ids, which are only ever compared with each other."""

    seq: int
    time: int
    author: int  # NO_ONE where the message cannot be a parent
    addressee: int
    also_named: int
    words: Ints  # checksums of distinct words and Chinese bigrams
    stems: Ints  # the same for word beginnings and single Chinese characters
    traits: Floats


class Reader:
    """Reads one chat's messages in order. A reading depends on the WINDOW messages before it."""

    def __init__(self) -> None:
        self._roster = Roster()

    def read(self, message: Message) -> Reading:
        is_speech = message.speaker is not Speaker.NOBODY
        naming = self._roster.find(fold(message.text[:_LONGEST_TEXT]).strip())
        self._roster.add(message.user_id, message.sender_name if is_speech else "")
        called = dict.fromkeys((*message.mentions, *naming.user_ids))
        named = (hash(user_id) for user_id in called if user_id != message.user_id)

        ordered = terms(naming.body)
        words = set(ordered)
        characters = "".join(chinese_runs(naming.body))
        stems = {word[:_STEM_LENGTH] for word in words if not characters or word.isascii()}
        stems.update(characters)
        vocabulary = words.union(characters)
        opening = {*ordered[:1], *characters[:1]}
        traits = [
            *_shape(message, naming, length=len(naming.body) + 2 * len(characters)),
            *cues_among(vocabulary),
            *cues_among(opening),
        ]
        return Reading(
            seq=message.seq,
            time=message.time,
            author=hash(message.user_id) if is_speech else NO_ONE,
            addressee=next(named, NO_ONE),
            also_named=next(named, NO_ONE),
            words=_checksums(words),
            stems=_checksums(stems),
            traits=np.fromiter(traits, np.float32, len(traits)),
        )


def _shape(message: Message, naming: Naming, length: int) -> list[float]:
    """Traits that hold in any language. `length` counts a Chinese character as three letters.

    Being a bot is not among them: nobody answers the bots in the training data, and people do answer ours.
    """
    body = naming.body
    return [
        log1p(length) / 3,
        "?" in body,
        naming.leads or bool(message.mentions),
        body.startswith(("!", "/", "#")),
        "http" in body or "www." in body or PLACEHOLDER.search(body) is not None,
        length <= 6,
        min(length, 300) / 150,
        body.endswith("?"),
        body.endswith((".", "。")),
        body.endswith(("..", ",", ":")),
        "!" in body[1:],
        body.startswith("*") or body.endswith("*"),
        " | " in body or " > " in body,
        '"' in body,
        not any(map(str.isalpha, body)),
        _SMILEY.search(body) is not None,
        _TECHNICAL.search(body) is not None,
    ]


def _checksums(distinct: set[str]) -> Ints:
    """In an order that depends on the process's hash seed: sort them before summing floats over them."""
    return np.fromiter(stable_hashes(distinct), np.int64, len(distinct))


# Stands in for the messages before a chat's first.
BLANK = Reader().read(Message(-1, "", 0, "", "", "", speaker=Speaker.NOBODY))
