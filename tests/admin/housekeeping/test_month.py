"""A few days of `bench.month`."""

from tests.support.month import KEPT_DAYS, simulate


def test_caps_hold_groups_take_turns_and_by_products_level_off(home, llm):
    month = simulate(home, llm, groups=11, days=KEPT_DAYS + 3)

    assert month.over_cap() == []
    assert all(month.days_at_cap(purpose) >= KEPT_DAYS for purpose in ("label", "memory", "chat", "lexicon"))
    assert month.queues["labels"].longest_wait > 0
    assert month.starved() == []
    exposures = [day["rows of exposures"] for day in month.days]
    assert 0 < exposures[-1] <= (KEPT_DAYS + 1) * month.workspace.settings.budget.chat
    assert month.days[-1]["rows of decisions"] > exposures[-1]  # one of each was stored for every reply
