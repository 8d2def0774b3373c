from datetime import date, timedelta

from insight_core.base.files import write_if_changed
from insight_core.base.settings import Settings
from insight_core.experiment.breaker import BreakerView
from insight_core.experiment.buckets import is_control
from insight_core.experiment.verdicts import ArmReport, State, Verdict


def verdict(state):
    arm = ArmReport(group_days=0, turns=0, follow_ups=0, negatives=0, follow_up_rate=None, negative_rate=None)
    blanks = dict.fromkeys(["bot_id", "group_id", "z", "tripped_at", "resumed_at"])
    return Verdict(state=state, reason="", injected=arm, control=arm, **blanks).model_dump_json().encode()


def test_no_verdict_allows_and_a_damaged_one_does_not_unless_a_good_copy_does(tmp_path):
    path = tmp_path / "verdict.json"
    view = BreakerView(path)
    assert (view.allows_injection(), view.problem) == (True, None)
    for content, allowed, damaged in [
        (b"{}", False, True),
        (verdict(State.COLLECTING), True, False),
        (b"\xff{", True, True),
        (verdict(State.TRIPPED), False, False),
        (b"", False, True),
    ]:
        write_if_changed(path, content)
        assert (view.allows_injection(), bool(view.problem)) == (allowed, damaged)
    path.unlink()
    assert not view.allows_injection()


def test_a_tenth_of_days_are_in_control_unless_a_group_says_otherwise():
    settings = Settings(groups={name: {"experiment": {"control_share": int(name)}} for name in "01"})
    days = [(date(2026, 1, 1) + timedelta(offset)).isoformat() for offset in range(5000)]
    never, always, usual = (
        sum(is_control("10001", name, day, settings.for_group(name)) for day in days) for name in "012"
    )
    assert (never, always) == (0, 5000)
    assert 440 < usual < 560
