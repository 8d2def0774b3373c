"""A throw-away Redis server, and `insight worker` processes."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress

import redis

from tests.support.postgres import free_port
from tests.support.scripted_onebot import wait_until

PASSWORD = "broker-secret"


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def __enter__(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", PASSWORD, "--save", ""]
        self._process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        wait_until(self._answers)
        return self

    def __exit__(self, *_exception):
        self.stop()

    def stop(self):
        self.client.close()
        self._process.kill()
        self._process.wait()

    def listeners(self):
        """The workers that answer roll calls. Each subscribes to one pattern."""
        return sum(int(client["psub"]) for client in self.client.client_list())

    def _answers(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()


@contextmanager
def workers(broker, count, environment=None):
    """Their processes, by name, once they all listen."""
    command, expected = [sys.executable, "-m", "insight_cli", "worker"], broker.listeners() + count
    started = [
        subprocess.Popen(command, env=environment or os.environ, stdout=subprocess.PIPE, text=True)
        for _ in range(count)
    ]
    try:
        named = {process.stdout.readline().split()[0]: process for process in started}
        wait_until(lambda: broker.listeners() >= expected)
        yield named
    finally:
        for process in started:
            process.kill()
            process.wait()
            process.stdout.close()


def steps_taken(instance, run_id):
    """Each start of a step, as its key and its worker's name."""
    events = (entry.dagster_event for entry in instance.all_logs(run_id) if entry.dagster_event)
    return [
        (event.step_key, event.engine_event_data.metadata["Celery worker"].value)
        for event in events
        if event.is_engine_event and "Celery worker" in event.engine_event_data.metadata
    ]
