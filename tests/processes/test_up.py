import os
import signal
import subprocess
import sys

import httpx
import psutil

from tests.support.postgres import free_port
from tests.support.scripted_onebot import wait_until

SCHEDULES = "{repositoriesOrError{... on RepositoryConnection{nodes{schedules{cronSchedule}}}}}"


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def graphql(port, query):
    url = f"http://127.0.0.1:{port}/graphql"
    return httpx.post(url, json={"query": query}, timeout=120, trust_env=False).text


def test_up_serves_on_loopback_reloads_restarts_a_child_and_leaves_none_behind(insight, home):
    ui, runtime = free_port(), free_port()
    ports = {"INSIGHT_SWEEP__DAGSTER_PORT": str(ui), "INSIGHT_SERVE__PORT": str(runtime)}
    command = [sys.executable, "-m", "insight_cli", "up"]
    with psutil.Popen(command, env=os.environ | ports, stdout=subprocess.PIPE, text=True) as up:
        try:
            assert any("Ctrl-C" in line for line in up.stdout)
            assert "style_profiles" in graphql(ui, "{assetNodes{id}}")
            listening = [
                each
                for child in up.children(recursive=True)
                for each in child.net_connections()
                if each.status == "LISTEN"
            ]
            assert {each.laddr.ip.removeprefix("::ffff:") for each in listening} == {"127.0.0.1"}
            assert "already running" in insight("up", env=ports, status=1).stderr

            home.settings_file.write_text('[sweep]\ncron = "7 7 7 7 *"\n')
            assert "7 7 7 7 *" not in graphql(ui, SCHEDULES)
            graphql(ui, "mutation{reloadWorkspace{__typename}}")  # the button "Reload definitions"
            assert "7 7 7 7 *" in graphql(ui, SCHEDULES)

            (serve,) = (child for child in up.children() if "serve" in child.cmdline())
            serve.kill()
            wait_until(lambda: not serve.is_running() and answers(f"http://127.0.0.1:{runtime}/healthz"), 90)

            (proxy,) = (child for child in up.children() if "code-server" in child.cmdline())
            for server in proxy.children():
                server.kill()
            wait_until(lambda: not proxy.is_running(), 90)
            wait_until(lambda: any("code-server" in child.cmdline() for child in up.children()), 90)
            descendants = up.children(recursive=True)
        finally:
            up.send_signal(signal.SIGINT)
            status = up.wait(60)
    assert status == 0
    assert [each for each in descendants if each.is_running()] == []
