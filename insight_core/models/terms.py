"""The kinds of term in a group's lexicon."""

from enum import StrEnum


class Kind(StrEnum):
    """What the LLM took a term for."""

    SLANG = "slang"
    UNCLEAR = "unclear"  # slang, but the messages do not show what it means
    TOPIC = "topic"  # a name or a subject, which may trend and needs no explaining
    ORDINARY = "ordinary"  # kept out of the lexicon
