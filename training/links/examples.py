"""Labelled chats, as examples for each of the two stages."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from insight_core.base.messages.model import Message
from insight_core.threads.arrays import DISTANCE, WINDOW, Floats, Ints
from insight_core.threads.network import Choices, Network
from insight_core.threads.pair_features import describe_pairs
from insight_core.threads.reading import BLANK, Reader
from insight_core.threads.shortlist import Shortlister, screen_choices
from insight_core.threads.trainer import Examples
from training.links.corpora import Chat

_BLOCK = 128


@dataclass(frozen=True, slots=True)
class Block:
    first: int  # the seq of its first message
    choices: Choices


def screen_blocks(messages: list[Message], rarity: Floats) -> Iterator[Block]:
    reader = Reader()
    readings = [BLANK] * WINDOW + [reader.read(message) for message in messages]
    for first in range(0, len(messages), _BLOCK):
        yield Block(first, screen_choices(describe_pairs(readings[first : first + WINDOW + _BLOCK], rarity)))


def screen_examples(chat: Chat, rarity: Floats) -> Iterator[Examples]:
    for block in screen_blocks(chat.messages, rarity):
        seqs = block.first + np.arange(len(block.choices.allowed))[:, None] - DISTANCE
        yield _label(chat, block.choices, seqs)


def judge_examples(chat: Chat, rarity: Floats, screen: Network) -> Iterator[Examples]:
    for shortlist in Shortlister(rarity, screen).extend(chat.messages):
        yield _label(chat, shortlist.choices, shortlist.seqs)


def _label(chat: Chat, choices: Choices, seqs: Ints) -> Examples:
    right = np.array([[seq in chat.parents.get(row[0], ()) for seq in row] for row in seqs.tolist()])
    opens = right[:, 0].astype(np.float32)
    right[:, 0] = False
    return Examples(choices, right & choices.allowed, opens).learnable()
