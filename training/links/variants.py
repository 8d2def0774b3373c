"""Rewrite a chat as it might look in another kind of group. Who answers whom stays the same."""

import codecs
import re
from dataclasses import replace

import numpy as np

from insight_core.base.messages.model import Message
from training.links.corpora import Chat

_FIRST_WORD = re.compile(r"\s*@?([^\s:,]+)[\s:,]+(?=\S)")


def vary(chat: Chat, rng: np.random.Generator) -> Chat:
    """Mostly without names, often slower, and now and then in an unknown language."""
    chat = hide_names(chat, share=rng.choice([0.5, 0.9, 1.0, 1.0]), rng=rng)
    if rng.random() < 0.6:
        chat = slow_down(chat, rng)
    return encipher(chat) if rng.random() < 0.2 else chat


def hide_names(chat: Chat, share: float, rng: np.random.Generator) -> Chat:
    """Drop the name that a message opens with, as most people on QQ and Telegram do."""
    names = {message.sender_name.lower() for message in chat.messages}

    def rewrite(message: Message) -> Message:
        first = _FIRST_WORD.match(message.text)
        if first and (first.group(1).lower() in names or "@" in first.group()) and rng.random() < share:
            return replace(message, text=message.text[first.end() :])
        return message

    return replace(chat, messages=[rewrite(message) for message in chat.messages])


def slow_down(chat: Chat, rng: np.random.Generator) -> Chat:
    """Stretch the pauses up to 300 times, unevenly: a slow group talks in bursts, and sleeps."""
    times = np.array([message.time for message in chat.messages], dtype=float)
    if not (times % 60).any():
        times = np.sort(times + rng.uniform(0, 60, len(times)))  # IRC logs keep only the minute
    pauses = np.diff(times, prepend=times[0])
    stretch = np.exp(rng.uniform(0, np.log(300)))
    unevenness = rng.lognormal(0, np.log(stretch) / 3, len(times))
    times = times[0] + np.cumsum(pauses * stretch * unevenness)
    messages = [replace(message, time=int(time)) for message, time in zip(chat.messages, times, strict=True)]
    return replace(chat, messages=messages)


def encipher(chat: Chat) -> Chat:
    """ROT13 keeps shared words and names, and takes away every cue and known frequency."""

    def rewrite(message: Message) -> Message:
        text, name = (codecs.encode(text, "rot13") for text in (message.text, message.sender_name))
        return replace(message, text=text, sender_name=name)

    return replace(chat, messages=[rewrite(message) for message in chat.messages])
