"""A group on which the shipped reply-link weights do badly."""

import random

from insight_core.base.messages.model import Message

QUESTIONS = ["hi all, does anyone know how to fix my {}?", "hello everyone, can someone recommend a {}?"]
ANSWERS = ["The {} from the market lasted ten years.", "A new {} costs very little in spring."]
THINGS = ["kettle", "bicycle", "printer", "ladder", "camera", "mattress", "guitar", "stove", "tent", "router"]


def slow_group(seed: int, rounds: int) -> list[Message]:
    """Two questions, then their answers in the same order: hours later, naming nobody, but quoting."""
    rng = random.Random(seed)
    chat: list[Message] = []
    time = 1_700_000_000
    for seq in range(4 * rounds):
        time += rng.randrange(3_600, 40_000)
        answers = seq % 4 >= 2
        text = rng.choice(ANSWERS if answers else QUESTIONS).format(rng.choice(THINGS))
        user = str(rng.randrange(40))
        chat.append(Message(seq, str(seq), time, user, f"user{user}", text, (), seq - 2 if answers else None))
    return chat
