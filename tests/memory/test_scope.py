"""No marker ever reaches a prompt where it does not belong."""

import re
from itertools import count, product

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from insight_core.db.scope import filing_place
from insight_core.models.memories import Layer, Memory, Place, Scope
from tests.support.memories import plant

OWNER, PEOPLE, GROUPS = "1", ("1", "2", "3"), ("1", "2")  # a group may have the same number as a person
SUMMARIES = {Layer.DIARY, Layer.CHAPTER, Layer.SUMMARY}

plantings = st.tuples(
    st.integers(0, 1),
    st.sampled_from([(Scope.GROUP, each) for each in GROUPS] + [(Scope.PRIVATE, each) for each in PEOPLE]),
    st.sampled_from(PEOPLE),
    st.sampled_from(PEOPLE),
    st.sampled_from(Layer),
)


def belongs(planting, bot, group, user):
    """The rule in plain words, written apart from the product's."""
    planted_bot, (scope, key), author, _, layer = planting
    if planted_bot != bot:
        return False
    if scope is Scope.PRIVATE:
        return group is None and user == key
    if author == OWNER:
        return group is None and user == OWNER
    return group == key if group else user == author and layer not in SUMMARIES


def test_markers_stay_where_they_belong(both_databases, start_live):
    live, fresh, seen = start_live(owner=OWNER), count(), set()

    @settings(max_examples=12, suppress_health_check=list(HealthCheck))
    @given(st.lists(plantings, min_size=8, max_size=14))
    def check(planted):
        bots = [f"bot{next(fresh)}" for _ in range(2)]
        for number, (bot, (scope, key), author, subject, layer) in enumerate(planted):
            author = key if scope is Scope.PRIVATE else author
            place = filing_place(Place(bots[bot], scope, key), author, OWNER)
            draft = Memory(
                place=place,
                subject=subject,
                author=author,
                text=f"quokka marker{number}",
                time=live.workspace.clock(),
            )
            plant(live.workspace, layer, draft, "quokka")
        for bot, group, user in product(range(2), [*GROUPS, None], PEOPLE):
            asked = {"text": "quokka", "group": group, "user": user, "bot": bots[bot]}
            shown = live.context(**asked)["prompt"] + str(live.context(**asked, route="recall", limit=50))
            for number in map(int, re.findall(r"marker(\d+)", shown)):
                assert belongs(planted[number], bot, group, user)
                seen.add(planted[number][-1])

    check()
    assert seen == set(Layer) - {
        Layer.DIARY,
        Layer.SUMMARY,
    }  # these reach a prompt only through a chapter or a topic
