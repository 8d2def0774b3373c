"""Whether a term's uses bunch up more than chance allows. Distance is in messages, to suit any pace."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from insight_core.base.clock import DAY
from insight_core.base.settings.lexicon import LexiconSettings
from insight_core.db.lexicon import Line

_FLURRY, _SWELL = 40, 150  # messages
_PRIOR_MESSAGES = 200


@dataclass(frozen=True, slots=True)
class Burst:
    surprise: float  # a Poisson log-likelihood ratio
    end: int  # time


def bursts(
    uses: Sequence[int], lines: Sequence[Line], prior_uses: float, settings: LexiconSettings
) -> Iterator[Burst]:
    """Each stretch with several people's uses, against the rate in all the other `lines`.

    `prior_uses` is what the background expects in 200 messages, which matters while a group has little past.
    """
    for span in (_FLURRY, _SWELL) if len(lines) >= 2 * _SWELL else (_FLURRY,):
        first = 0
        for last, position in enumerate(uses):
            end = lines[position].time
            while position - uses[first] >= span or end - lines[uses[first]].time > DAY:
                first += 1
            inside = last - first + 1
            if inside < settings.min_uses:
                continue
            others = max(span, len(lines) - span)
            expected = span * ((len(uses) - inside) / others + prior_uses / (others + _PRIOR_MESSAGES))
            if inside > expected and has_people(uses[first : last + 1], lines, settings):
                yield Burst(inside * math.log(inside / expected) - inside + expected, end)


def has_people(uses: Sequence[int], lines: Sequence[Line], settings: LexiconSettings) -> bool:
    return len({lines[position].user_id for position in uses}) >= settings.min_people
