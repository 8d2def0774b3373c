"""The Redis server at which sweeps and workers meet, and who is there."""

import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import kombu.exceptions
import redis
from celery import Celery
from dagster_celery.config import DEFAULT_CONFIG
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from insight_core.base.errors import SweepError
from insight_core.base.home import Home
from resources.instance.opening import dagster_environment

_TIMEOUT_SECONDS = 10
CELERY_SETTINGS: dict[str, Any] = {
    "task_track_started": True,  # which tells who has a step
    "worker_disable_prefetch": True,  # a busy worker leaves the next shard to an idle one
    "worker_hijack_root_logger": False,
    "worker_redirect_stdouts": False,
    "broker_connection_max_retries": None,  # a worker outwaits any outage
    "worker_cancel_long_running_tasks_on_connection_loss": True,  # cancels none of ours, and spares a warning
    "redis_socket_connect_timeout": _TIMEOUT_SECONDS,
}


@contextmanager
def connected(url: str) -> Iterator[Celery]:
    app = make_app({"broker": url, "backend": url, "config_source": DEFAULT_CONFIG | CELERY_SETTINGS})
    try:
        with app:
            app.backend.client.ping()
            yield app
    except (redis.RedisError, kombu.exceptions.OperationalError) as error:
        place = urlsplit(url).netloc.rpartition("@")[2]
        raise SweepError(f"Cannot use the broker at {place} (workers.broker_url): {error}") from None


def roll_call(app: Celery, home: Home, patience: float) -> list[str]:
    """The workers that listen. Raises if none does, or if one works in another folder."""
    answers = app.control.ping(timeout=1) or app.control.ping(timeout=patience, limit=1)
    names = sorted(name for answer in answers for name in answer)
    if not names:
        raise SweepError("No worker is listening at workers.broker_url. Start one with `insight worker`.")
    for name in names:
        if not home.is_held(name):
            raise SweepError(
                f"The data folder of {name} is not the shared {home.data}, or its file locks do not reach "
                "this machine."
            )
    return names


@contextmanager
def worker(app: Celery, home: Home) -> Iterator[Any]:
    """Takes one step at a time, in a thread, so that it answers roll calls meanwhile."""
    name = f"worker-{secrets.token_hex(3)}@{socket.gethostname()}"
    os.environ.update(dagster_environment(home))
    create_task(app)
    with home.holding(name):  # in the shared folder, which tells the others that it lives
        yield app.Worker(
            hostname=name,
            pool="threads",
            concurrency=1,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
