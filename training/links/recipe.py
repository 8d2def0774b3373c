"""What the shipped weights are trained on, and how."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from insight_core.threads.arrays import Floats
from insight_core.threads.model import LinkModel
from insight_core.threads.network import Network
from insight_core.threads.overlap import measure_rarity
from insight_core.threads.reading import Reader
from insight_core.threads.trainer import Examples, Schedule, fit
from training.links.corpora import Chat
from training.links.examples import judge_examples, screen_blocks, screen_examples
from training.links.variants import hide_names, vary

log = logging.getLogger(__name__)

SCREEN_WIDTH, SCREEN_SCHEDULE = 48, Schedule(epochs=4, learning_rate=5e-3, weight_decay=0.1)
JUDGE_WIDTH, JUDGE_SCHEDULE = 96, Schedule(epochs=5, learning_rate=3e-3, weight_decay=0.3)
JUDGES = 3
_TEMPERATURE = 1.06  # makes mean confidence match accuracy on held-out training chats
_WEIBO_REPEATS = 2  # it is the only Chinese set, and a tenth of the size of IRC
_LONGEST_GITTER_ROOM = 12000  # so that a few large rooms do not outweigh the many slow ones
_GITTER_UNLABELLED_SHARE = 0.08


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
    judges = tuple(_train_judge(examples, rng) for _ in range(JUDGES))
    return LinkModel(rarity, screen, judges)


def learn_rarity(corpora: Corpora) -> Floats:
    # Weibo is repeated so that common Chinese comes out about as common as common English.
    chats = [*corpora.irc[::2], *corpora.gitter[::4], *corpora.weibo * 6]
    reader = Reader()
    readings = (reader.read(message) for chat in chats for message in chat.messages)
    return measure_rarity(np.union1d(reading.words, reading.stems) for reading in readings)


def curriculum(corpora: Corpora, rarity: Floats, rng: np.random.Generator) -> list[Chat]:
    """Each chat as it is and as a variant. Gitter's mentions are its labels, so they are hidden."""
    originals = [*corpora.irc, *corpora.weibo * _WEIBO_REPEATS]
    annotated = originals + [vary(chat, rng) for chat in originals]
    log.info("Labelling Gitter")
    teacher = train_screen(annotated[::3], rarity, rng)
    rooms = [replace(room, messages=room.messages[:_LONGEST_GITTER_ROOM]) for room in corpora.gitter]
    as_they_are = [hide_names(_label_room(room, rarity, teacher, rng), 1.0, rng) for room in rooms]
    varied = [vary(_label_room(room, rarity, teacher, rng), rng) for room in rooms]
    return annotated + as_they_are + varied


def train_screen(chats: Iterable[Chat], rarity: Floats, rng: np.random.Generator) -> Network:
    examples = Examples.join([part for chat in chats for part in screen_examples(chat, rarity)])
    return _from_scratch(examples, SCREEN_WIDTH, SCREEN_SCHEDULE, rng)


def _label_room(room: Chat, rarity: Floats, teacher: Network, rng: np.random.Generator) -> Chat:
    """Draw labels from a model of the annotated chats, which still sees the mentions.

    A mention says who is answered, and the teacher says which of their messages. Some messages
    without one are labelled too, or the rooms would teach that nobody opens a topic or goes on.
    """
    parents = {}
    for block in screen_blocks(room.messages, rarity):
        scores = teacher.activate(block.choices).scores
        draws = scores + rng.gumbel(size=scores.shape)  # the highest is a sample from the softmax
        for seq, draw in enumerate(draws, block.first):
            if seq in room.parents:
                distances = seq - np.array(room.parents[seq])
                parents[seq] = [seq - int(distances[draw[distances].argmax()])]
            elif rng.random() < _GITTER_UNLABELLED_SHARE:
                parents[seq] = [seq - int(draw.argmax())]
    return replace(room, parents=parents)


def _train_judge(examples: Examples, rng: np.random.Generator) -> Network:
    judge = _from_scratch(examples, JUDGE_WIDTH, JUDGE_SCHEDULE, rng)
    return replace(judge, score_weights=judge.score_weights / np.float32(_TEMPERATURE))


def _from_scratch(examples: Examples, width: int, schedule: Schedule, rng: np.random.Generator) -> Network:
    return fit(Network.untrained(examples.choices, width, rng), examples, schedule, rng)
