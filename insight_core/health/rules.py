"""The rules. Each only reads, and none calls the model."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from insight_core.clock import HOUR, minute_of
from insight_core.health.ledger import read_ledger
from insight_core.health.outages import Endpoint, current_outage
from insight_core.health.pulses import DaemonPulse, RuntimePulse
from insight_core.health.troubles import Rule, Trouble
from insight_core.home import Home
from insight_core.llm.budget import MILLION, Purpose, daily_cap
from insight_core.settings import Settings
from insight_core.store.activity import failing_groups, last_heard, unswept_since
from insight_core.store.usage import month_cost, month_of, usage_since
from insight_core.sweep.settlement import trips
from insight_core.workspace import Workspace

_GIGABYTE = 10**9
_AS_GOOD_AS_FULL = _GIGABYTE // 10
_NAMED = 3


def runtime_down(pulse: RuntimePulse, settings: Settings, now: float) -> Iterator[Trouble]:
    if not pulse.is_alive(now):
        state = "was stopped at" if pulse.stopped else "has shown no sign of life since"
        yield Trouble(
            Rule.RUNTIME,
            "",
            f"The chat runtime {state} {minute_of(pulse.at, settings.timezone)}.",
            "Start `insight up`. If that is running, its output says why the runtime is not.",
            is_failure=not pulse.stopped,
        )
    elif pulse.faults:
        yield Trouble(
            Rule.RUNTIME,
            "",
            f"The chat runtime reports: {'; '.join(pulse.faults)}.",
            "Its output has the details.",
        )


def lost_accounts(pulse: RuntimePulse) -> Iterator[Trouble]:
    for bot_id, account in pulse.accounts.items():
        if account.problem:
            yield Trouble(
                Rule.CONNECTION,
                bot_id,
                f"Account {bot_id}: {account.problem}.",
                "Check that NapCat is running and logged in, and has the right URL and token.",
            )


def silence(workspace: Workspace) -> Iterator[Trouble]:
    """The only sign when a sidecar's host stops posting, or QQ stops delivering on an open socket."""
    settings = workspace.settings
    with workspace.store.read() as connection:
        heard = last_heard(connection)
    if heard is not None and workspace.clock() - heard > settings.alerts.silent_hours * HOUR:
        yield Trouble(
            Rule.CONNECTION,
            "silence",
            f"No message has arrived in any chat since {minute_of(heard, settings.timezone)}.",
            "Check NapCat or the host bot. If the chats are just quiet, raise alerts.silent_hours.",
            is_failure=False,
        )


def daemon_down(pulse: DaemonPulse | None, settings: Settings, now: float) -> Iterator[Trouble]:
    if pulse and not pulse.is_alive(now):
        yield Trouble(
            Rule.DAEMON,
            "",
            f"Dagster's daemon has run no health check since {minute_of(pulse.at, settings.timezone)}.",
            "Start `insight up`, or read its output. In Dagster, the sensor health_watch must be on.",
            is_failure=False,
        )


def stale_sweep(workspace: Workspace) -> Iterator[Trouble]:
    hours = workspace.settings.alerts.stale_sweep_hours
    with workspace.store.read() as connection:
        stale = unswept_since(connection, workspace.clock() - hours * HOUR)
        failing = failing_groups(connection)
    if stale:
        yield Trouble(
            Rule.SWEEP,
            "stale",
            f"Messages have waited over {hours:g} hours for a sweep in {_groups(stale)}.",
            "Run `insight sweep`. Check that `insight up` is running, and sweep_schedule is on in Dagster.",
        )
    if failing:
        yield Trouble(
            Rule.SWEEP,
            "failed",
            f"The last sweep failed in {_groups(failing)}.",
            "Run `insight sweep`, which tries again and prints the cause.",
        )


def dead_endpoints(home: Home, settings: Settings) -> Iterator[Trouble]:
    endpoints: dict[str, Endpoint] = {"llm": settings.llm, "embedder": settings.embedder}
    for section, endpoint in endpoints.items():
        outage = current_outage(home, endpoint)
        if outage and (outage.is_refusal or outage.failures >= settings.alerts.failed_requests):
            since = minute_of(outage.since, settings.timezone)
            yield Trouble(
                Rule.ENDPOINT,
                section,
                f"Every request to the {section} endpoint since {since} has failed: {outage.cause}.",
                f"Check the provider, your credit and [{section}]. The next request that works ends this.",
            )


def nearly_spent(workspace: Workspace) -> Iterator[Trouble]:
    budget, today = workspace.settings.budget, workspace.today()
    with workspace.store.read() as connection:
        lines = [line for line in usage_since(connection, today) if line.day == today]
        this_month = month_cost(connection, month_of(today))
    allowances: list[tuple[str, str, float, float | None]] = [
        (
            "daily_money",
            "Today's money",
            sum(line.amounts.cost for line in lines) / MILLION,
            budget.daily_money,
        ),
        ("monthly_money", "This month's money", this_month / MILLION, budget.monthly_money),
    ]
    for purpose in Purpose:
        requests = sum(line.amounts.requests for line in lines if line.purpose == purpose)
        allowances.append(
            (purpose.value, f"Today's {purpose} requests", requests, daily_cap(budget, purpose))
        )
    for setting, name, used, cap in allowances:
        if cap and used / cap >= workspace.settings.alerts.spent_share:
            yield Trouble(
                Rule.CAP,
                setting,
                f"{name}: {used:g} of {cap:g} spent.",
                f"`insight usage` shows on what. Raise budget.{setting}, or let it run out.",
                is_failure=False,
            )


def filling_disks(home: Home, settings: Settings) -> Iterator[Trouble]:
    # An erasure rewrites SQLite's file, by way of a copy and the log.
    to_rewrite = 2 * home.database_file.stat().st_size if home.database_file.exists() else 0
    needed = max(settings.alerts.min_free_gb * _GIGABYTE, to_rewrite)
    folders = {nearest_existing(folder).stat().st_dev: folder for folder in (home.dagster, home.data)}
    for folder in folders.values():
        if (free := shutil.disk_usage(nearest_existing(folder)).free) < needed:
            yield Trouble(
                Rule.DISK,
                folder.name,
                f"The disk that holds {folder} has {free / _GIGABYTE:.1f} GB free, "
                f"and should have {needed / _GIGABYTE:.1f}.",
                "Make room, move old backups away, or set retention_days.",
                is_failure=free < _AS_GOOD_AS_FULL,
            )


def tripped_breakers(workspace: Workspace) -> Iterator[Trouble]:
    for trip in trips(workspace):
        group_id = trip.chat.group_id if trip.chat else None
        option = f" --group {group_id}" if group_id else ""
        yield Trouble(
            Rule.BREAKER,
            group_id or "fleet",
            f"No style is injected in {f'group {group_id}' if group_id else 'any group'}: "
            "replies with it fared worse than those without.",
            f"Read `insight experiment`, then run `insight resume{option}`.",
            is_failure=False,
        )


def undelivered_alerts(home: Home, settings: Settings) -> Iterator[Trouble]:
    if settings.alerts.webhook_url and (ledger := read_ledger(home)).failure:
        yield Trouble(
            Rule.WEBHOOK,
            "",
            f"Alerts are not getting through ({len(ledger.unsent)} waiting): {ledger.failure}.",
            "Check alerts.webhook_url and alerts.format with `insight alert --test`.",
        )


def _groups(group_ids: Sequence[str]) -> str:
    more = f" and {len(group_ids) - _NAMED:,} more" if len(group_ids) > _NAMED else ""
    return f"group{'s' * (len(group_ids) > 1)} {', '.join(group_ids[:_NAMED])}{more}"


def nearest_existing(folder: Path) -> Path:
    return next(each for each in (folder, *folder.parents) if each.exists())
