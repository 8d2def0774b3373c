from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.experiment.evidence import Arm, GroupDay, decide
from tests.support.breaker_trials import SCENARIOS, SETTINGS, simulate


def arm(negatives, turns=100):
    return reduce(Arm.with_day, (GroupDay(turns, 0, count) for count in negatives), Arm())


@pytest.mark.parametrize(
    ("injected", "control", "state"),
    [
        (arm([10] * 9, 10), arm([0] * 9, 10), "collecting"),
        (arm([90] * 9), arm([0], 19), "collecting"),
        (arm([90]), arm([0]), "collecting"),
        (arm([]), arm([0] * 9), "collecting"),
        (arm([0] * 9), arm([0] * 9), "no_harm_shown"),
        (arm([3] * 99), arm([1] * 99), "no_harm_shown"),
        (arm([29] * 99), arm([20] * 99), "no_harm_shown"),
        (arm([100] + [0] * 9), arm([0] * 3), "no_harm_shown"),
        (arm([8] * 99), arm([5] * 99), "tripped"),
        (arm([20] * 9, 20), arm([0], 20), "tripped"),
    ],
)
def test_a_trip_needs_the_turns_the_gap_the_ratio_and_significance(injected, control, state):
    assert decide(injected, control, SETTINGS).state == state


@given(st.lists(st.integers(0, 20), min_size=1, max_size=30))
def test_an_interval_holds_its_rate(negatives):
    rate = arm(negatives, 20).report().negative_rate
    assert 0 <= rate.low <= rate.value <= rate.high <= 1


@pytest.mark.parametrize(("baseline", "injected"), SCENARIOS)
def test_simulated_deployments_trip_only_on_harm(baseline, injected):
    share = len(simulate(baseline, injected, runs=200, look_every=20)) / 200
    assert share >= 0.9 if injected > baseline else share <= 0.05
