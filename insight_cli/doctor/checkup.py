"""The doctor's checks, in order. They leave nothing in the real store but the cost of the test requests."""

import os
import time
from collections.abc import Iterator
from importlib.metadata import version

import dagster as dg

from insight_assets.definitions import build_definitions
from insight_cli.doctor.findings import Finding
from insight_cli.doctor.models import check_models
from insight_cli.doctor.trial import run_trial
from insight_cli.services import check_ports
from insight_core.admin.health.examining import examine_home
from insight_core.admin.health.heartbeats import runtime_heartbeat
from insight_core.admin.health.problems import WHEN_WELL
from insight_core.admin.health.rules import nearest_existing
from insight_core.base.errors import InsightError
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.base.settings.alerts import Rule
from insight_core.base.settings.loading import current_settings
from insight_core.pipeline.workers import broker_url
from insight_core.workspace import store_url

_LOOPBACK = {"127.0.0.1", "::1", "localhost"}
_OTHERS_MAY_READ = 0o044


def check_up(home: Home, *, ask_model: bool) -> Iterator[Finding]:
    try:
        settings = current_settings(home)
        store_url(home, settings)
        if settings.workers.configured:
            broker_url(home, settings)
        build_definitions(home)  # only Dagster knows whether it can read the cron lines
    except (InsightError, OSError, dg.DagsterInvalidDefinitionError) as error:
        yield Finding("settings", "failure", str(error), "Correct it, and run `insight doctor` again.")
    else:
        yield Finding("settings", "ok", f"Version {version('group-insight')}, in {home.root}.")
        yield from _set_up(home, settings)
        yield from check_models(home, settings, ask=ask_model)
        yield from _health(home, settings)
    yield from run_trial()


def _set_up(home: Home, settings: Settings) -> Iterator[Finding]:
    folder = nearest_existing(home.data)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        advice = "Run as its owner, or point INSIGHT_HOME at another folder."
        yield Finding("folder", "failure", f"{folder} is not a folder that you can write in.", advice)
    file = home.settings_file
    urls = settings.database_url, settings.alerts.webhook_url, settings.workers.broker_url
    keys = [each.api_key for each in settings.llm.sections.values()]
    has_secrets = any([settings.llm.api_key, *keys, settings.embedder.api_key, settings.token, *urls])
    if has_secrets and os.name == "posix" and file.exists() and file.stat().st_mode & _OTHERS_MAY_READ:
        yield Finding("secrets", "warning", f"Other users can read {file}.", f"Run `chmod 600 {file}`.")
    if settings.serve.host not in _LOOPBACK:
        detail = f"The runtime listens on {settings.serve.host}, where its token travels unencrypted."
        yield Finding("exposure", "warning", detail, "Keep a firewall in front of it, or unset serve.host.")


def _health(home: Home, settings: Settings) -> Iterator[Finding]:
    try:
        report, heartbeat = examine_home(home, settings), runtime_heartbeat(home)
    except OSError as error:
        yield Finding("health", "failure", str(error), "Run as the user who owns the home folder.")
        return
    never_ran = {
        Rule.DATABASE: not (settings.database_url or home.database_file.exists())
        and "Nothing is stored yet.",
        Rule.RUNTIME: heartbeat is None and "It has never run here. `insight up` starts it.",
        Rule.WEBHOOK: not settings.alerts.webhook_url
        and "alerts.webhook_url is not set, so nobody is alerted.",
    }
    for rule in Rule:
        problems = report.of(rule)
        for each in problems:
            yield Finding(rule, "failure" if each.is_failure else "warning", each.detail, each.advice)
        if problems:
            continue
        if rule in report.unjudged:
            needs = "a running runtime and the database" if rule is Rule.CONNECTION else "the database"
            yield Finding(rule, "skipped", f"It needs {needs}.")
        elif reason := never_ran.get(rule):
            yield Finding(rule, "skipped", reason)
        else:
            yield Finding(rule, "ok", WHEN_WELL[rule])
    if heartbeat and heartbeat.is_alive(time.time()):
        for warning in heartbeat.warnings:
            yield Finding("files", "warning", warning, "The runtime takes up a good copy by itself.")
        return
    try:
        check_ports(settings)
    except InsightError as error:
        yield Finding("ports", "warning", "`insight up` could not start now.", str(error))
