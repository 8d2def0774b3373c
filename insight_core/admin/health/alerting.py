"""Telling the operator. Several processes do this, so that each reports on the others; one ledger keeps
them from repeating each other."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import Timeout

from insight_core.admin.health.examining import examine_home
from insight_core.admin.health.ledger import Alert, Ledger, read_ledger, write_ledger
from insight_core.admin.health.problems import Report
from insight_core.admin.health.webhook import Undelivered, post
from insight_core.base.clock import minute_of
from insight_core.base.errors import describe
from insight_core.base.health_records import record_lock
from insight_core.base.home import Home
from insight_core.base.materialized import Watched
from insight_core.base.settings import Settings
from insight_core.base.settings.loading import current_settings

log = logging.getLogger(__name__)

_SENT_A_ROUND = 5  # DingTalk and WeCom take 20 a minute, and three processes may each have a round


def send_alerts(home: Home, settings: Settings, report: Report, now: float) -> None:
    """One round. It is skipped if another process is in the middle of its own."""
    alerts = settings.alerts
    if alerts.webhook_url is None:
        return
    with suppress(Timeout), record_lock(home, "alerts").acquire(blocking=False):
        ledger = read_ledger(home)
        ledger.update(report, now, alerts.hold_seconds)
        muted = set(alerts.mute)
        ledger.unsent = [each for each in ledger.unsent if not muted & {each.trouble.rule, each.trouble.key}]
        write_ledger(home, ledger)  # first: what cannot be noted as sent would be sent in every round
        _deliver(home, settings, ledger)


@contextmanager
def watching(home: Home, settings: Settings) -> Iterator[None]:
    """A round every so often, in a thread, for as long as the block lasts."""
    over = threading.Event()
    current = Watched(home.settings_file, lambda _: current_settings(home))

    def watch(settings: Settings) -> None:
        while not over.wait(settings.alerts.every_seconds):
            settings = current.get() or settings
            try:
                if settings.alerts.webhook_url:
                    send_alerts(home, settings, examine_home(home, settings), time.time())
            except Exception as error:  # noqa: BLE001  # the watch must outlive whatever it is there to report
                log.error("The health check failed, and is tried again: %s", describe(error))

    threading.Thread(target=watch, args=[settings], name="alerts", daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _deliver(home: Home, settings: Settings, ledger: Ledger) -> None:
    failed_before, ledger.failure = ledger.failure, None
    for alert in ledger.unsent[:_SENT_A_ROUND]:
        try:
            _post(settings, alert)
        except Undelivered as error:
            ledger.failure = str(error)
            if ledger.failure != failed_before:
                log.error("An alert was not delivered, and is tried again: %s", error)
            break
        del ledger.unsent[0]
        write_ledger(home, ledger)
    write_ledger(home, ledger)


def _post(settings: Settings, alert: Alert) -> None:
    problem, when = alert.trouble, minute_of(alert.time, settings.timezone)
    level = "failure" if problem.is_failure else "warning"
    if alert.event == "started":
        text = f"{level.capitalize()} at {when}. {problem}"
    else:
        text = f"Over at {when}. It was: {problem.detail}"
    fields = {"event": alert.event, "key": problem.key, "level": level, "time": int(alert.time)}
    post(settings.alerts, text, fields)
