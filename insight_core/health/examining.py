"""Applying every rule that can be applied."""

import time
from dataclasses import replace

from insight_core.errors import NotFoundError, StoreError
from insight_core.health import rules
from insight_core.health.pulses import RuntimePulse, daemon_pulse, runtime_pulse
from insight_core.health.troubles import Report, Rule, Trouble
from insight_core.home import Home
from insight_core.settings import Settings
from insight_core.workspace import Workspace

_READ_THE_STORE = frozenset({Rule.CONNECTION, Rule.SWEEP, Rule.CAP, Rule.BREAKER})


def examine(workspace: Workspace, pulse: RuntimePulse | None = None) -> Report:
    """The runtime passes its own `pulse`, which is newer than the one on disk."""
    now, pulse = workspace.clock(), pulse or runtime_pulse(workspace.home)
    try:
        found = [
            *(rules.silence(workspace) if pulse and pulse.is_alive(now) else ()),
            *rules.stale_sweep(workspace),
            *rules.nearly_spent(workspace),
            *rules.tripped_breakers(workspace),
        ]
    except StoreError as error:
        return _without_store(workspace.home, workspace.settings, now, pulse, error)
    return _completed(found, workspace.home, workspace.settings, now, pulse)


def examine_home(home: Home, settings: Settings) -> Report:
    """For a process that has no store open. It creates none."""
    try:
        workspace = Workspace.open(home, settings, create=False)
    except (NotFoundError, StoreError, OSError) as error:
        pulse = runtime_pulse(home)
        if isinstance(error, NotFoundError) and pulse is None:  # nothing has run here yet
            return _completed([], home, settings, time.time(), None)
        return _without_store(home, settings, time.time(), pulse, error)
    with workspace:
        return examine(workspace)


def _without_store(
    home: Home, settings: Settings, now: float, pulse: RuntimePulse | None, error: Exception
) -> Report:
    advice = "Check database_url, that the server is running, and that its disk has room."
    trouble = Trouble(Rule.DATABASE, "", f"{str(error).rstrip('.')}.", advice)
    report = _completed([trouble], home, settings, now, pulse)
    return replace(report, unjudged=report.unjudged | _READ_THE_STORE)


def _completed(
    found: list[Trouble], home: Home, settings: Settings, now: float, pulse: RuntimePulse | None
) -> Report:
    """Adds the rules that need no database."""
    alive = pulse is not None and pulse.is_alive(now)
    troubles = [
        *found,
        *(rules.runtime_down(pulse, settings, now) if pulse else ()),
        *(rules.lost_accounts(pulse) if pulse and alive else ()),
        *rules.daemon_down(daemon_pulse(home), settings, now),
        *rules.dead_endpoints(home, settings),
        *rules.filling_disks(home, settings),
        *rules.undelivered_alerts(home, settings),
    ]
    troubles.sort(key=lambda each: (not each.is_failure, list(Rule).index(each.rule)))
    return Report(troubles, frozenset(() if alive else [Rule.CONNECTION]))
