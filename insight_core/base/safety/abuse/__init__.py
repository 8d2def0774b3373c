"""Whether a text abuses someone: by the words that settle it, or by a small classifier."""

from insight_core.base.safety.abuse.classifier import AbuseClassifier
from insight_core.base.safety.abuse.words import has_abusive_words

__all__ = ["has_abusive_words", "is_abusive"]


def is_abusive(unmasked: str) -> bool:
    return has_abusive_words(unmasked) or AbuseClassifier.shipped().flags(unmasked)
