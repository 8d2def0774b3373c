import os
from datetime import UTC, datetime

import pytest

from insight_core.admin.housekeeping import tidy_up
from insight_core.admin.review import roll_back
from insight_core.base.clock import DAY
from insight_core.db import expiring
from insight_core.db.decisions import Decision, Kind, add_decision, quiet_until, reactions
from insight_core.db.exposures import settle
from insight_core.db.openings import Opening, latest_openings, save_opening
from insight_core.db.schema import metadata
from insight_core.db.schema.experiment import exposure_bubbles, exposures
from insight_core.db.usage import Account, Amounts, charge, month_cost, usage_since
from insight_core.experiment.judging import read_verdict
from insight_core.models.exposures import Outcome
from insight_core.style.backups import keep, list_backups
from tests.support.chat import BOT, exchanges, group, store, sweep
from tests.support.exposures import deliver, do_harm
from tests.support.forgetting import rows_of


@pytest.fixture
def workspace(open_workspace):
    workspace = open_workspace(housekeeping={"exposure_days": 7, "usage_days": 2})
    store(workspace, exchanges(8))
    return workspace


def settled(workspace):
    turn_id = deliver(workspace).turn_id
    with workspace.store.write() as connection:
        settle(connection, turn_id, Outcome.FOLLOW_UP)
    return turn_id


def decide(workspace, kind, **more):
    with workspace.store.write() as connection:
        add_decision(
            connection,
            Decision(chat_id=1, time=workspace.clock(), bot_id=BOT, kind=kind, outcome="sent", **more),
        )


def test_settled_exposures_go_and_no_other_table_changes(both_databases, workspace, clock, monkeypatch):
    def others():
        tables = set(metadata.tables.values()) - {exposures, exposure_bubbles}
        with workspace.store.read() as connection:
            verdicts = [
                read_verdict(workspace.settings, connection, each) for each in (group(workspace), None)
            ]
        return verdicts, {table.name: rows_of(workspace, table) for table in tables}

    monkeypatch.setattr(expiring, "_AT_ONCE", 7)
    sweep(workspace)
    do_harm(workspace, days=range(3))
    clock.now += 3650 * DAY
    recent, before = settled(workspace), others()

    assert tidy_up(workspace).deleted["exposures"] == 60
    assert others() == before
    assert [row.turn_id for row in rows_of(workspace, exposure_bubbles)] == [recent]


def test_an_exposure_stays_while_settlement_or_attention_reads_it(workspace, clock):
    start, proactive, _ = clock.now, settled(workspace), settled(workspace)
    decide(workspace, Kind.UNASKED, turn_id=proactive, keywords=["word"])
    clock.now += 1
    waiting = deliver(workspace).turn_id
    clock.now += 1
    after_it = settled(workspace)

    clock.now += 29 * DAY
    tidy_up(workspace)
    assert {row.turn_id for row in rows_of(workspace, exposures)} == {proactive, waiting, after_it}
    with workspace.store.read() as connection:
        assert reactions(connection, 1, start) == [(["word"], "follow_up")]

    clock.now += 2 * DAY
    tidy_up(workspace)
    assert {row.turn_id for row in rows_of(workspace, exposures)} == {waiting, after_it}


def test_old_rows_go_but_not_what_is_still_in_force(both_databases, workspace, clock):
    first_day, until = workspace.today(), clock.now + 90 * DAY
    decide(workspace, Kind.WOKEN)
    decide(workspace, Kind.QUIET, scores={"until": until})
    clock.now += 31 * DAY
    with workspace.store.write() as connection:
        for day in (first_day, workspace.today()):
            charge(connection, Account(day, "chat", "1"), Amounts(requests=1, cost=5))
        for number in range(103):
            save_opening(connection, Opening(1, number, number, None))
        openings = latest_openings(connection, 1)

    assert +tidy_up(workspace).deleted == {"decisions": 1, "usage_rows": 1, "openings": 3}
    with workspace.store.read() as connection:
        assert quiet_until(connection, 1) == until
        assert [line.day for line in usage_since(connection, first_day)] == [workspace.today()]
        assert month_cost(connection, first_day[:7]) == 5
        assert latest_openings(connection, 1) == openings


def test_a_quiet_group_keeps_only_recent_and_pinned_profiles(workspace, open_workspace, clock):
    sweep(workspace)
    folder = workspace.folder(group(workspace))
    for days in (0, 1, 2, 20):
        keep(folder, "v3", (folder / "profiles.json").read_bytes(), clock.now + days * DAY)
    rolled_back_to, named_in_settings, _, recent = (each.stamp for each in list_backups(folder))
    roll_back(workspace, group(workspace), rolled_back_to)
    clock.now += 30 * DAY

    tidy_up(open_workspace(groups={"1": {"active_pipeline": named_in_settings}}))

    assert [each.stamp for each in list_backups(folder)] == [rolled_back_to, named_in_settings, recent]


@pytest.mark.parametrize(
    ("ages", "kept"), [([1, 2, 3, 29, 31, 90], [1, 2, 3, 29]), ([40, 50, 60, 70], [40, 50, 60]), ([99], [99])]
)
def test_old_archives_go_but_never_the_newest_few(workspace, home, clock, ages, kept):
    def name(age):
        return f"insight-{datetime.fromtimestamp(clock.now - age * DAY, UTC):%Y%m%dT%H%M%SZ}.zip"

    renamed = {"insight-20200101T000000Z-before-upgrade.zip", "insight-20200101T000000Z.damaged.db"}
    home.backups.mkdir()
    for each in [*map(name, ages), *renamed]:
        (home.backups / each).touch()

    tidy_up(workspace)

    assert {path.name for path in home.backups.iterdir()} == {*map(name, kept), *renamed}


def test_only_abandoned_locks_and_drafts_go(workspace, home, clock):
    locks, folder = home.data / "locks", home.group_folder(BOT, "1")
    folder.mkdir(parents=True)
    abandoned = [locks / "run-killed.lock", locks / "serve-1.lock", folder / ".profiles.json.tmp"]
    old = [locks / "serve-2.lock", locks / "group-9.lock", folder / "profiles.json"]
    fresh = [locks / "run-starting.lock", folder / ".lexicon.json.tmp"]
    with home.lock("serve-2"):
        for path in [*abandoned, *old, *fresh]:
            path.touch()
            os.utime(path, (0, clock.now - (60 if path in fresh else 2 * DAY)))

        assert tidy_up(workspace).problems == []
        assert [path for path in [*abandoned, *old, *fresh] if not path.exists()] == abandoned
