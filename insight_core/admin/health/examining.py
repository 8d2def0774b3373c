"""Applying every rule that can be applied."""

import time
from dataclasses import replace

from insight_core.admin.health import rules
from insight_core.admin.health.heartbeats import RuntimeHeartbeat, daemon_heartbeat, runtime_heartbeat
from insight_core.admin.health.problems import Problem, Report
from insight_core.base.clock import HOUR
from insight_core.base.errors import NotFoundError, StoreError
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.base.settings.alerts import Rule
from insight_core.db.activity import failing_groups, last_message_time, unswept_since
from insight_core.db.opt_outs import read_opt_outs
from insight_core.llm.report import spending_on
from insight_core.pipeline.settlement import trips
from insight_core.workspace import Workspace

_READ_THE_STORE = frozenset({Rule.CONNECTION, Rule.SWEEP, Rule.CAP, Rule.BREAKER, Rule.CONSENT})


def examine(workspace: Workspace, heartbeat: RuntimeHeartbeat | None = None) -> Report:
    """The runtime passes its own `heartbeat`, which is newer than the one on disk."""
    now, heartbeat = workspace.clock(), heartbeat or runtime_heartbeat(workspace.home)
    settings, hours = workspace.settings, workspace.settings.alerts.stale_sweep_hours
    try:
        found = list(rules.tripped_breakers(trips(workspace)))
        with workspace.store.read() as connection:
            if heartbeat and heartbeat.is_alive(now):
                found += rules.silence(last_message_time(connection, now), settings, now)
            stale = unswept_since(connection, now - hours * HOUR)
            found += rules.stale_sweep(stale, failing_groups(connection), hours)
            found += rules.nearly_spent(spending_on(connection, workspace.today()), settings)
            found += rules.waiting_opt_outs(read_opt_outs(connection).values())
    except StoreError as error:
        return _without_store(workspace.home, settings, now, heartbeat, error)
    return _report(found, workspace.home, settings, now, heartbeat)


def examine_home(home: Home, settings: Settings) -> Report:
    """For a process that has no store open. It creates none."""
    try:
        workspace = Workspace.open(home, settings, create=False)
    except (NotFoundError, StoreError, OSError) as error:
        heartbeat = runtime_heartbeat(home)
        if isinstance(error, NotFoundError) and heartbeat is None:  # nothing has run here yet
            return _report([], home, settings, time.time(), None)
        return _without_store(home, settings, time.time(), heartbeat, error)
    with workspace:
        return examine(workspace)


def _without_store(
    home: Home, settings: Settings, now: float, heartbeat: RuntimeHeartbeat | None, error: Exception
) -> Report:
    advice = "Check database_url, that the server is running, and that its disk has room."
    problem = Problem(Rule.DATABASE, "", f"{str(error).rstrip('.')}.", advice)
    report = _report([problem], home, settings, now, heartbeat)
    return replace(report, unjudged=report.unjudged | _READ_THE_STORE)


def _report(
    found: list[Problem], home: Home, settings: Settings, now: float, heartbeat: RuntimeHeartbeat | None
) -> Report:
    """`found`, and the problems that show without a database."""
    alive = heartbeat is not None and heartbeat.is_alive(now)
    problems = [
        *found,
        *(rules.runtime_down(heartbeat, settings, now) if heartbeat else ()),
        *(rules.lost_accounts(heartbeat) if heartbeat and alive else ()),
        *(rules.wrong_clock(heartbeat) if heartbeat and alive else ()),
        *rules.daemon_down(daemon_heartbeat(home), settings, now),
        *rules.dead_endpoints(home, settings),
        *rules.weak_labeller(home, settings, now),
        *rules.refused_replies(home, settings, now),
        *rules.filling_disks(home, settings),
        *rules.undelivered_alerts(home, settings),
    ]
    problems.sort(key=lambda each: (not each.is_failure, list(Rule).index(each.rule)))
    return Report(problems, frozenset(() if alive else [Rule.CONNECTION]))
