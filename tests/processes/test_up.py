import os
import signal
import subprocess
import sys

import httpx
import psutil

from tests.support.postgres import free_port
from tests.support.scripted_onebot import wait_until


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_up_serves_on_loopback_restarts_a_child_and_leaves_none_behind(insight):
    ui, runtime = free_port(), free_port()
    ports = {"INSIGHT_SWEEP__DAGSTER_PORT": str(ui), "INSIGHT_SERVE__PORT": str(runtime)}
    command = [sys.executable, "-m", "insight_cli", "up"]
    with psutil.Popen(command, env=os.environ | ports, stdout=subprocess.PIPE, text=True) as up:
        try:
            assert any("Ctrl-C" in line for line in up.stdout)
            assets = httpx.post(
                f"http://127.0.0.1:{ui}/graphql",
                json={"query": "{assetNodes{id}}"},
                timeout=60,
                trust_env=False,
            )
            assert "style_profiles" in assets.text
            listening = [
                each for child in up.children() for each in child.net_connections() if each.status == "LISTEN"
            ]
            assert {each.laddr.ip.removeprefix("::ffff:") for each in listening} == {"127.0.0.1"}
            assert "already running" in insight("up", env=ports, status=1).stderr

            (serve,) = (child for child in up.children() if "serve" in child.cmdline())
            serve.kill()
            wait_until(lambda: not serve.is_running() and answers(f"http://127.0.0.1:{runtime}/healthz"), 90)
            descendants = up.children(recursive=True)
        finally:
            up.send_signal(signal.SIGINT)
            status = up.wait(60)
    assert status == 0
    assert [each for each in descendants if each.is_running()] == []
