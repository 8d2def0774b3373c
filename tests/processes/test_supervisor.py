"""The supervisor over a small child, which starts a grandchild that holds a port."""

import signal
import socket
import sys
from contextlib import contextmanager, suppress
from subprocess import PIPE

import psutil
import pytest

from insight_cli.supervisor import next_pause
from tests.support.postgres import free_port
from tests.support.scripted_onebot import wait_until

GRANDCHILD = """
import os, socket, sys, time
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
print(os.getppid(), os.getpid(), flush=True)
time.sleep(120)
"""
CHILD = (
    "import subprocess, sys; subprocess.run([sys.executable, '-c', *sys.argv[1:]], start_new_session=True)"
)
UP = """
import os, signal, sys
from insight_cli.supervisor import Service, Supervisor
signal.signal(signal.SIGHUP, getattr(signal, sys.argv[1]))
with Supervisor(os.environ) as supervisor:
    supervisor.start(Service("child", [sys.executable, "-c", *sys.argv[2:]]))
    supervisor.watch()
"""


@contextmanager
def supervised(*child, hangup="SIG_DFL"):
    command = [sys.executable, "-c", UP, hangup, *map(str, child)]
    with psutil.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as up:
        try:
            yield up
        finally:
            with suppress(psutil.NoSuchProcess):
                up.terminate()


def family(up):
    child, grandchild = (psutil.Process(int(pid)) for pid in up.stdout.readline().split())
    return child, grandchild


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGHUP, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -9)])
def test_however_it_ends_nothing_stays_behind(stop, status):
    port = free_port()
    with supervised(CHILD, GRANDCHILD, port) as up:
        family(up)
        descendants = up.children(recursive=True)
        up.send_signal(stop)
        assert up.wait(60) == status
        wait_until(lambda: all(map(is_gone, descendants)))
    socket.create_server(("127.0.0.1", port)).close()


def test_under_nohup_it_goes_on_and_clears_a_dead_childs_orphans():
    with supervised(CHILD, GRANDCHILD, free_port(), hangup="SIG_IGN") as up:
        child, orphan = family(up)
        up.send_signal(signal.SIGHUP)
        child.kill()
        assert family(up)[1] != orphan  # it has the port
        assert is_gone(orphan)


def test_a_crash_loop_slows_down():
    with supervised("raise SystemExit(3)") as up:
        for seconds in (1, 2):
            assert up.stderr.readline() == f"The child stopped with status 3. Restarting it in {seconds} s.\n"
    assert (next_pause(256, lived=5), next_pause(300, lived=3600)) == (300, 1)
