"""The rules. Each only reads, and none calls the model."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from insight_core.admin.health.heartbeats import DaemonHeartbeat, RuntimeHeartbeat
from insight_core.admin.health.ledger import read_ledger
from insight_core.admin.health.problems import Problem
from insight_core.base.clock import HOUR, minute_of
from insight_core.base.home import Home
from insight_core.base.messages.private import private_peer
from insight_core.base.settings import Settings
from insight_core.base.settings.alerts import Rule
from insight_core.db.opt_outs import OptOut
from insight_core.llm.budget import daily_cap
from insight_core.llm.outages import Served, current_outage
from insight_core.llm.refusals import current_refusals
from insight_core.llm.report import Spending
from insight_core.pipeline.settlement import Trip
from insight_core.pipeline.trust_record import TrustRecord

_GIGABYTE = 10**9
_AS_GOOD_AS_FULL = _GIGABYTE // 10
_NAMED = 3


def runtime_down(heartbeat: RuntimeHeartbeat, settings: Settings, now: float) -> Iterator[Problem]:
    if not heartbeat.is_alive(now):
        state = "was stopped at" if heartbeat.stopped else "has shown no sign of life since"
        yield Problem(
            Rule.RUNTIME,
            "",
            f"The chat runtime {state} {minute_of(heartbeat.at, settings.timezone)}.",
            "Start `insight up`. If that is running, its output says why the runtime is not.",
            is_failure=not heartbeat.stopped,
        )
    elif heartbeat.faults:
        yield Problem(
            Rule.RUNTIME,
            "",
            f"The chat runtime reports: {'; '.join(heartbeat.faults)}.",
            "Its output has the details.",
        )


def lost_accounts(heartbeat: RuntimeHeartbeat) -> Iterator[Problem]:
    for bot_id, account in heartbeat.accounts.items():
        if account.problem:
            yield Problem(
                Rule.CONNECTION,
                bot_id,
                f"Account {bot_id}: {account.problem}.",
                "Check that NapCat is running and logged in, and has the right URL and token.",
            )


def wrong_clock(heartbeat: RuntimeHeartbeat) -> Iterator[Problem]:
    if heartbeat.clock_problem:
        advice = "Check this machine's time, and that it is kept in step by NTP."
        yield Problem(Rule.CONNECTION, "clock", heartbeat.clock_problem, advice, is_failure=False)


def silence(last_message: float | None, settings: Settings, now: float) -> Iterator[Problem]:
    """The only sign when a sidecar's host stops posting, or QQ stops delivering on an open socket."""
    if last_message is not None and now - last_message > settings.alerts.silent_hours * HOUR:
        yield Problem(
            Rule.CONNECTION,
            "silence",
            f"No message has arrived in any chat since {minute_of(last_message, settings.timezone)}.",
            "Check NapCat or the host bot. If the chats are just quiet, raise alerts.silent_hours.",
            is_failure=False,
        )


def daemon_down(heartbeat: DaemonHeartbeat | None, settings: Settings, now: float) -> Iterator[Problem]:
    if heartbeat and not heartbeat.is_alive(now):
        yield Problem(
            Rule.DAEMON,
            "",
            f"Dagster's daemon has run no health check since {minute_of(heartbeat.at, settings.timezone)}.",
            "Start `insight up`, or read its output. In Dagster, the sensor health_watch must be on.",
            is_failure=False,
        )


def stale_sweep(stale: Sequence[str], failing: Sequence[str], hours: float) -> Iterator[Problem]:
    if stale:
        yield Problem(
            Rule.SWEEP,
            "stale",
            f"Messages have waited over {hours:g} hours for a sweep in {_groups(stale)}.",
            "Run `insight sweep`. Check that `insight up` is running, and sweep_schedule is on in Dagster.",
        )
    if failing:
        yield Problem(
            Rule.SWEEP,
            "failed",
            f"The last sweep failed in {_groups(failing)}.",
            "Run `insight sweep`, which tries again and prints the cause.",
        )


def dead_endpoints(home: Home, settings: Settings) -> Iterator[Problem]:
    endpoints: dict[str, Served] = {**settings.llm.sections, "embedder": settings.embedder}
    for section, endpoint in endpoints.items():
        outage = current_outage(home, endpoint)
        if outage and (outage.is_refusal or outage.failures >= settings.alerts.failed_requests):
            since = minute_of(outage.since, settings.timezone)
            yield Problem(
                Rule.ENDPOINT,
                section,
                f"Every request to the {section} endpoint since {since} has failed: {outage.cause}.",
                f"Check the provider, your credit and [{section}]. The next request that works ends this.",
            )


def weak_labeller(home: Home, settings: Settings, now: float) -> Iterator[Problem]:
    trust = TrustRecord(home, settings).read(now)
    if aside := trust.aside:
        since, retry = (minute_of(each, settings.timezone) for each in (aside.since, aside.retry_at))
        remedy = (
            "Choose a stronger model" if aside.misjudges else "Raise llm.timeout_seconds or change the model"
        )
        yield Problem(
            Rule.ENDPOINT,
            "labels",
            f"The labelling model has been set aside since {since}: {aside.cause}. "
            "Groups still learn, by the local labeller.",
            f"{remedy}. This one is tried again in the first sweep after {retry}.",
            is_failure=False,
        )
    elif trust.accepts_anything:
        yield Problem(
            Rule.ENDPOINT,
            "labels",
            "The labelling model accepts even test pairs that are plainly unrelated, so it filters nothing.",
            "Choose a stronger model, then run `insight sweep --redo-stale`.",
            is_failure=False,
        )


def refused_replies(home: Home, settings: Settings, now: float) -> Iterator[Problem]:
    for refusal in current_refusals(home, settings.budget, now):
        since, until = (minute_of(each, settings.timezone) for each in (refusal.since, refusal.until))
        yield Problem(
            Rule.CAP,
            f"replies:{refusal.setting}",
            f"The bot has left calls unanswered since {since}: {refusal.cause}.",
            f"`insight usage` shows on what. Raise budget.{refusal.setting}, or wait until {until}.",
        )


def nearly_spent(spent: Spending, settings: Settings) -> Iterator[Problem]:
    budget = settings.budget
    allowances: list[tuple[str, str, float, float | None]] = [
        ("daily_tokens", "Today's tokens", spent.day_tokens, budget.token_ceiling),
        ("daily_money", "Today's money", spent.day_money, budget.daily_money),
        ("monthly_money", "This month's money", spent.month_money, budget.monthly_money),
        *(
            (purpose.value, f"Today's {purpose} requests", amounts.requests, daily_cap(budget, purpose))
            for purpose, amounts in spent.by_purpose.items()
        ),
    ]
    for setting, name, used, cap in allowances:
        if cap and used / cap >= settings.alerts.spent_share:
            yield Problem(
                Rule.CAP,
                setting,
                f"{name}: {used:,.10g} of {cap:,.10g} spent.",
                f"`insight usage` shows on what. Raise budget.{setting}, or let it run out.",
                is_failure=False,
            )


def filling_disks(home: Home, settings: Settings) -> Iterator[Problem]:
    # An erasure rewrites SQLite's file, by way of a copy and the log.
    to_rewrite = 2 * home.database_file.stat().st_size if home.database_file.exists() else 0
    needed = max(settings.alerts.min_free_gb * _GIGABYTE, to_rewrite)
    folders = {nearest_existing(folder).stat().st_dev: folder for folder in (home.dagster, home.data)}
    for folder in folders.values():
        if (free := shutil.disk_usage(nearest_existing(folder)).free) < needed:
            yield Problem(
                Rule.DISK,
                folder.name,
                f"The disk that holds {folder} has {free / _GIGABYTE:.1f} GB free, "
                f"and should have {needed / _GIGABYTE:.1f}.",
                "Make room, move old backups away, or set retention_days.",
                is_failure=free < _AS_GOOD_AS_FULL,
            )


def tripped_breakers(trips: Sequence[Trip]) -> Iterator[Problem]:
    for trip in trips:
        group_id = trip.chat.group_id if trip.chat else None
        option = f" --group {group_id}" if group_id else ""
        yield Problem(
            Rule.BREAKER,
            group_id or "fleet",
            f"No style is injected in {f'group {group_id}' if group_id else 'any group'}: "
            "replies with it fared worse than those without.",
            f"Read `insight experiment`, then run `insight resume{option}`.",
            is_failure=False,
        )


def waiting_opt_outs(waiting: Iterable[OptOut]) -> Iterator[Problem]:
    for each in waiting:
        place = "a private chat" if private_peer(each.group_id) else f"group {each.group_id}"
        yield Problem(
            Rule.CONSENT,
            str(each.time),  # so that each request is an alert of its own
            f"A member asked in {place} to be forgotten. They are no longer recorded, and not yet erased.",
            "`insight forget --waiting` says who. Erase them with `insight forget USER`.",
            is_failure=False,
        )


def undelivered_alerts(home: Home, settings: Settings) -> Iterator[Problem]:
    if settings.alerts.webhook_url and (ledger := read_ledger(home)).failure:
        yield Problem(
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
