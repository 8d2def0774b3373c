"""What the shipped weights are trained on, and how."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from insight_core.threads.arrays import SLOTS, Floats
from insight_core.threads.model import LinkModel
from insight_core.threads.network import Network
from insight_core.threads.overlap import measure_rarity
from insight_core.threads.reading import Reader
from insight_core.threads.trainer import Examples, Schedule, fit
from training.links.corpora import Chat
from training.links.examples import judge_examples, screen_blocks, screen_examples
from training.links.variants import hide_names, vary

log = logging.getLogger(__name__)

SCREEN_WIDTH, SCREEN_SCHEDULE = 48, Schedule(epochs=3, learning_rate=5e-3, weight_decay=0.02)
JUDGE_WIDTH, JUDGE_SCHEDULE = 96, Schedule(epochs=4, learning_rate=3e-3, weight_decay=0.1)
JUDGES = 3
_WEIBO_REPEATS = 2  # it is the only Chinese set, and a tenth of the size of IRC
_LONGEST_GITTER_ROOM = 4000  # so that a few large rooms do not outweigh the many slow ones
_GITTER_UNLABELLED_SHARE = 0.25


@dataclass(frozen=True, slots=True)
class Corpora:
    irc: list[Chat]
    weibo: list[Chat]
    gitter: list[Chat]


def train(corpora: Corpora, rng: np.random.Generator) -> LinkModel:
    rarity = learn_rarity(corpora)
    chats = curriculum(corpora, rarity, rng)
    log.info("Training the screen")
    screen = train_screen(chats, rarity, rng)
    log.info("Training the judges")
    examples = Examples.join([part for chat in chats for part in judge_examples(chat, rarity, screen)])
    judges = tuple(_from_scratch(examples, JUDGE_WIDTH, JUDGE_SCHEDULE, rng) for _ in range(JUDGES))
    return LinkModel(rarity, screen, judges)


def learn_rarity(corpora: Corpora) -> Floats:
    # Weibo is repeated so that common Chinese comes out about as common as common English.
    chats = [*corpora.irc[::2], *corpora.gitter[::4], *corpora.weibo * 6]
    reader = Reader()
    readings = (reader.read(message) for chat in chats for message in chat.messages)
    return measure_rarity(np.union1d(reading.words, reading.stems) for reading in readings)


def curriculum(corpora: Corpora, rarity: Floats, rng: np.random.Generator) -> list[Chat]:
    """Each annotated chat as it is and as a variant, and the Gitter rooms without their mentions."""
    originals = [*corpora.irc, *corpora.weibo * _WEIBO_REPEATS]
    annotated = originals + [vary(chat, rng) for chat in originals]
    log.info("Labelling the rest of Gitter")
    teacher = train_screen(annotated[::3], rarity, rng)
    rooms = [replace(room, messages=room.messages[:_LONGEST_GITTER_ROOM]) for room in corpora.gitter]
    rooms = [_fill_in_labels(room, rarity, teacher, rng) for room in rooms]
    return annotated + [hide_names(room, rng.choice([0.6, 1.0, 1.0]), rng) for room in rooms]


def train_screen(chats: Iterable[Chat], rarity: Floats, rng: np.random.Generator) -> Network:
    examples = Examples.join([part for chat in chats for part in screen_examples(chat, rarity)])
    return _from_scratch(examples, SCREEN_WIDTH, SCREEN_SCHEDULE, rng)


def _fill_in_labels(room: Chat, rarity: Floats, teacher: Network, rng: np.random.Generator) -> Chat:
    """Mentions label only replies to others. Alone, they would teach that such rooms have no openers.

    So some of the other messages get a label drawn from a model of the annotated chats.
    """
    parents = dict(room.parents)
    for block in screen_blocks(room.messages, rarity):
        cumulative = teacher.probabilities(block.choices).cumsum(axis=1)
        drawn = (cumulative < rng.random((len(cumulative), 1))).sum(axis=1) % SLOTS
        for seq, distance in enumerate(drawn.tolist(), block.first):
            if rng.random() < _GITTER_UNLABELLED_SHARE:
                parents.setdefault(seq, [seq - distance])
    return replace(room, parents=parents)


def _from_scratch(examples: Examples, width: int, schedule: Schedule, rng: np.random.Generator) -> Network:
    return fit(Network.untrained(examples.choices, width, rng), examples, schedule, rng)
