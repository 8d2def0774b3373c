"""Ctrl-C and other stops, sent as a terminal sends them: to the command and to all that it has started."""

import os
import re
import signal
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest

from chat_runtime import runtime
from insight_cli.process_cleanup import LONGEST_STOP_SECONDS, is_alive
from tests.support.chat import exchanges, store
from tests.support.postgres import free_port
from tests.support.scripted_llm import accept_all
from tests.support.scripted_onebot import ScriptedOneBot, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="They signal a process group.")

DEPLOY = Path(__file__).parents[2] / "deploy"
PATIENCE = 90

# Each of these runs at the start of every Python process.
AS_IN_A_TERMINAL = """
import os, signal, sys, time
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # the tests are a background job
    signal.signal(signal.SIGINT, signal.default_int_handler)

def press():
    os.killpg(0, signal.SIGINT)
    time.sleep(0.2)
"""
AS_ON_WINDOWS = "import psutil; psutil.Process.terminate = psutil.Process.kill"
AT_AN_IMPORT = """
class Finder:
    def find_spec(self, name, *_):
        if name == {module!r} and {argument!r} in sys.orig_argv:
            sys.meta_path.remove(self)
            {action}()
sys.meta_path.insert(0, Finder())

def press_and_replace_the_error():
    try:
        press()
    except KeyboardInterrupt:
        pass
    raise ImportError("an extension failed to load")

class press_in_a_finalizer:
    def __del__(self):
        press()
"""


@pytest.fixture
def start(tmp_path):
    with ExitStack() as started:

        def kill(process):
            with suppress(psutil.NoSuchProcess):
                process.kill()

        def start(*arguments, prelude="", env=None):
            (tmp_path / "sitecustomize.py").write_text(AS_IN_A_TERMINAL + prelude)
            process = psutil.Popen(
                [sys.executable, "-m", "insight_cli", *arguments],
                env=os.environ | {"PYTHONPATH": str(tmp_path)} | (env or {}),
                stdout=PIPE,
                stderr=PIPE,
                text=True,
                process_group=0,
            )
            started.enter_context(process)
            started.callback(kill, process)
            return process

        yield start


def ending(process):
    errors = process.communicate(timeout=PATIENCE)[1]
    return process.returncode, errors


@pytest.mark.parametrize(
    ("stop", "expected"), [(signal.SIGINT, (0, "Stopping.\n")), (signal.SIGKILL, (-signal.SIGKILL, ""))]
)
def test_up_stopped_while_dagster_starts_drains_the_recorder_even_if_terminate_kills(
    start, stored, write_lock, stop, expected
):
    port, texts = free_port(), [f"第{number}句" for number in range(200)]
    settings = {"SERVE__PORT": port, "SWEEP__DAGSTER_PORT": free_port(), "TOKEN": "secret"}
    up = start("up", prelude=AS_ON_WINDOWS, env={f"INSIGHT_{name}": str(settings[name]) for name in settings})
    assert any("OneBot" in line for line in up.stdout)
    with ScriptedOneBot(port, "secret") as qq, write_lock():
        for text in texts:
            qq.say(text)
        qq.raw("not an event")  # its refusal shows that all before it were read
        wait_until(lambda: qq.errors)
        descendants = up.children(recursive=True)
        os.killpg(up.pid, stop)
        assert qq.closed.wait(PATIENCE)
        assert stored() == []
    status, errors = ending(up)
    assert (status, re.sub(r".*ccount 10001.*\n", "", errors)) == expected  # less the connection's own log
    wait_until(lambda: not any(map(is_alive, descendants)))
    assert stored() == texts


def test_up_stopped_before_the_runtime_listens_says_one_line(start):
    ports = {"INSIGHT_SERVE__PORT": str(free_port()), "INSIGHT_SWEEP__DAGSTER_PORT": str(free_port())}
    prelude = AT_AN_IMPORT.format(
        module="uvicorn", argument="serve", action="(lambda: os.killpg(os.getppid(), signal.SIGINT))"
    )
    up = start("up", prelude=prelude, env=ports)
    assert up.communicate(timeout=PATIENCE) == ("Starting.\n", "Stopping.\n")
    assert up.returncode == 0


@pytest.mark.parametrize(
    ("file", "pattern"),
    [
        ("compose.yaml", r"\[up\]\s+stop_grace_period: (\d+)s"),
        ("group-insight.service", r"TimeoutStopSec=(\d+)"),
    ],
)
def test_a_service_manager_waits_for_up_and_up_for_the_recorder(file, pattern):
    allowed = int(re.search(pattern, (DEPLOY / file).read_text())[1])
    assert allowed > LONGEST_STOP_SECONDS > runtime._DRAIN_SECONDS + 10


@pytest.mark.parametrize(
    ("command", "module", "argument", "action"),
    [
        ("status", "typer", "status", "press"),
        ("up", "sqlalchemy", "up", "press_and_replace_the_error"),
        ("serve", "uvicorn", "serve", "press_in_a_finalizer"),
        ("dagster", "dagster", "insight_cli.dagster_command", "press"),
    ],
)
def test_ctrl_c_during_imports_gives_one_line(start, command, module, argument, action):
    prelude = AT_AN_IMPORT.format(module=module, argument=argument, action=action)
    assert ending(start(command, prelude=prelude)) == (130, "Interrupted.\n")


def test_ctrl_c_while_a_sweep_waits_for_the_model_gives_one_line(start, open_workspace, llm):
    store(open_workspace(), exchanges(8))
    over = threading.Event()
    llm.script = lambda request: (over.wait(PATIENCE), accept_all(request))[1]
    sweep = start("sweep", env=llm.environment)
    try:
        wait_until(lambda: llm.requests, PATIENCE)
        os.killpg(sweep.pid, signal.SIGINT)
        assert ending(sweep) == (130, "Interrupted.\n")
    finally:
        over.set()


@pytest.mark.skipif(os.cpu_count() == 1, reason="one core gets no second process")
def test_ctrl_c_while_a_sweeps_second_process_starts_gives_one_line(start, open_workspace):
    store(open_workspace(), exchanges(2, group="1") + exchanges(2, group="2"))
    prelude = AT_AN_IMPORT.format(module="sqlalchemy", argument="--multiprocessing-fork", action="press")
    sweep = start("sweep", prelude=prelude, env={"INSIGHT_SWEEP__SECOND_PROCESS_FROM": "2"})
    assert ending(sweep) == (130, "Interrupted.\n")
