"""What can be wrong with a text, and how a rule says so."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from insight_core.base.text import squeeze


class Hazard(StrEnum):
    """A text with several hazards is reported under the first in this order."""

    CQ_CODE = "cq_code"
    EMAIL_ADDRESS = "email_address"
    URL = "url"
    SECRET = "secret"
    PHONE_NUMBER = "phone_number"
    CONTACT_HANDLE = "contact_handle"
    LONG_NUMBER = "long_number"
    STREET_ADDRESS = "street_address"
    MODEL_INSTRUCTION = "model_instruction"
    BLOCKED_WORD = "blocked_word"
    # The rest are looked for only in what members teach.
    ABUSE = "abuse"
    STANDING_ORDER = "standing_order"
    ABOUT_ANOTHER = "about_another"


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """A test that runs only on text holding one of its cues, so most chat meets no test at all.

    A cue is a whole Latin word, or any other single character.
    """

    hazard: Hazard
    cues: frozenset[str]
    finds: Callable[[str], object]


def pattern_rule(hazard: Hazard, cues: str, *patterns: str, squeezed: bool = False) -> Rule:
    """Make a rule from space-separated cues and alternative patterns over folded text.

    A `squeezed` rule reads the text without its spaces and punctuation. To keep the search linear,
    a pattern bounds every repeat that something else must follow.
    """
    search = re.compile("|".join(patterns)).search
    return Rule(hazard, frozenset(cues.split()), (lambda text: search(squeeze(text))) if squeezed else search)
