"""The processes behind `insight up`."""

import json
import os
import shutil
import socket
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import Timeout

from insight_cli.output import say
from insight_cli.supervisor import Service, Supervisor
from insight_core.admin.health.alerting import watching
from insight_core.admin.health.heartbeats import excuse_daemon, expect_heartbeats
from insight_core.base.errors import InsightError
from insight_core.base.files import write_if_changed
from insight_core.base.settings import Settings
from insight_core.workspace import Workspace
from resources.instance.opening import dagster_environment

# Dagster has no login, so it never listens anywhere else.
_LOOPBACK = "127.0.0.1"
_LOCATION = "group_insight"


def run_services(workspace: Workspace) -> None:
    home, ui_port = workspace.home, workspace.settings.sweep.dagster_port
    try:
        only_one = home.lock("up").acquire(blocking=False)
    except Timeout:
        raise InsightError(f"`insight up` is already running in {home.root}") from None
    # Chosen while the others are held, or the system could hand out one of them.
    with _holding_ports(workspace.settings), socket.create_server((_LOOPBACK, 0)) as probe:
        code_port = probe.getsockname()[1]
    environment = os.environ | dagster_environment(home)
    dagster_home = Path(environment["DAGSTER_HOME"])
    # One code server for both the UI and the daemon, which would otherwise each start their own.
    locations = dagster_home / "workspace.yaml"
    server = {"host": _LOOPBACK, "port": code_port, "location_name": _LOCATION}
    write_if_changed(locations, json.dumps({"load_from": [{"grpc_server": server}]}).encode())

    served_code = ("-m", "insight_assets.definitions", "--location-name", _LOCATION, "-d", dagster_home)
    # Unlike the smaller `api grpc`, this one can reload definitions.
    code_server = _dagster("dagster", "code-server", "start", *served_code, *_listening(code_port))
    services = [
        Service("chat runtime", [sys.executable, "-P", "-m", "insight_cli", "serve"], drains=True),
        Service("code server", code_server, code_port, is_proxy=True),
        Service("Dagster UI", _dagster("dagster-webserver", "-w", locations, *_listening(ui_port)), ui_port),
        Service("Dagster daemon", _dagster("dagster-daemon", "run", "-w", locations)),
    ]
    with only_one, _watched(workspace), Supervisor(environment) as supervisor:
        say("Starting.")
        for service in services:
            supervisor.start(service)
        say(f"Dagster UI: http://{_LOOPBACK}:{ui_port}/asset-groups  (Ctrl-C stops everything)", style="bold")
        supervisor.watch()


def check_ports(settings: Settings) -> None:
    with _holding_ports(settings):
        pass


@contextmanager
def _holding_ports(settings: Settings) -> Iterator[None]:
    with _hold(settings.sweep.dagster_port, "sweep.dagster_port"), _hold(settings.serve.port, "serve.port"):
        yield


@contextmanager
def _watched(workspace: Workspace) -> Iterator[None]:
    """Alerts go out from here too, since this process outlives any of its children."""
    expect_heartbeats(workspace.home, workspace.clock())
    with watching(workspace.home, workspace.settings):
        yield
    excuse_daemon(workspace.home)


def _dagster(program: str, *arguments: object) -> list[str]:
    # This environment's own copy, whether or not the environment is activated.
    found = shutil.which(program, path=sysconfig.get_path("scripts")) or program
    return [found, *map(str, arguments), "--log-level", "warning"]


def _listening(port: int) -> tuple[object, ...]:
    return "--host", _LOOPBACK, "--port", port


def _hold(port: int, setting: str) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError:
        raise InsightError(f"Port {port} is in use. Stop what listens there, or change {setting}.") from None
