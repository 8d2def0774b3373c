"""Which examples a profile keeps, when it cannot keep them all."""

from collections import Counter
from collections.abc import Hashable, Sequence

from insight_core.base.clock import DAY
from insight_core.models.labels import Labeller
from insight_core.style.candidates import wording
from insight_core.style.documents import ExampleRow
from insight_core.style.local.utterance import Utterance


def by_variety(rows: Sequence[ExampleRow]) -> list[ExampleRow]:
    """Put rows that come oldest first in rising order of what each adds. Paid labels come last of all.

    A row adds less with each newer one of its author, its day, its kind of exchange or its very words.
    """
    met: Counter[Hashable] = Counter()
    ranks = []
    for age, row in enumerate(reversed(rows)):
        facets = _facets(row)
        met.update(facets)
        adds = sum(met[facet] ** -0.5 for facet in facets)
        ranks.append((row.label.labeller != Labeller.LOCAL, adds, -age))
    return [rows[age - 1] for _, _, age in sorted(ranks)]


def _facets(row: ExampleRow) -> tuple[Hashable, ...]:
    return (
        ("author", row.reply_user_id),
        ("day", row.created_at // DAY),
        ("kind", Utterance.of(row.trigger_text).asks, row.label.action, row.label.relation),
        ("reply", wording(row.reply_text)),
        ("trigger", row.trigger_text),
    )
