"""Finding and ending the processes of `insight up`, even those whose parent has died.

Each inherits a mark in its environment. Run as a program, this module waits for its standard input to close,
which the system sees to however `up` ends, and then ends all that bear the mark.
"""

import signal
import sys
import time
from contextlib import suppress

import psutil

MARK = "GROUP_INSIGHT_SERVICE"
_STOP_SECONDS = 15
_KILL_SECONDS = 5


def end_marked(prefix: str) -> None:
    """Ask them to stop, then kill those that have not, and any that they started meanwhile."""
    asked = _marked(prefix)
    for process in reversed(asked):
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    _wait_for(asked, _STOP_SECONDS)
    stubborn = [*filter(is_alive, asked), *_marked(prefix)]
    for process in stubborn:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    _wait_for(stubborn, _KILL_SECONDS)


def _marked(prefix: str) -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):  # gone already, or another user's
            if process.environ().get(MARK, "").startswith(prefix):
                found.append(process)
    return found


def _wait_for(processes: list[psutil.Process], seconds: float) -> None:
    # Not psutil.wait_procs, which waits out a zombie that is not our child, as in a container with no init.
    deadline = time.monotonic() + seconds
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)


def is_alive(process: psutil.Process) -> bool:
    try:
        # A zombie's other threads may still hold its ports.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.NoSuchProcess:
        return False


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdin.buffer.read()
    end_marked(sys.argv[1])
