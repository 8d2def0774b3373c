"""Finding and ending the processes of `insight up`, even those whose parent has died.

Each inherits a mark in its environment. Run as a program, this module waits for its standard input to close,
which the system sees to however `up` ends, and then ends all that bear the mark.

On Windows, `terminate` kills. So a process with work to finish is asked through its standard input instead.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import psutil

MARK = "GROUP_INSIGHT_SERVICE"
DRAINS = "GROUP_INSIGHT_DRAINS"  # set for a process that calls `stop_when_input_closes`
_STOP_SECONDS = 15
_DRAIN_SECONDS = 70  # the runtime allows its connections 5, and then its recorder 60
_KILL_SECONDS = 5
LONGEST_STOP_SECONDS = _DRAIN_SECONDS + _KILL_SECONDS


def stop_when_input_closes() -> None:
    """Under `up`, the end of standard input is a SIGTERM, which every system lets a process send itself."""
    if DRAINS not in os.environ:
        return
    # Moved aside, since on Windows a pending read of standard input blocks whatever else touches it.
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def wait() -> None:
        os.read(pipe, 1)
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=wait, name="stop", daemon=True).start()


def end_marked(prefix: str) -> None:
    """Ask them to stop, then kill those that have not, and any that they started meanwhile.

    Those that drain are only waited for: their input must have been closed.
    """
    marked, began = _marked(prefix), time.monotonic()
    asked = [process for process, environment in marked.items() if DRAINS not in environment]
    for process in reversed(asked):
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    _wait_for(asked, began + _STOP_SECONDS)
    _wait_for(marked.keys() - asked, began + _DRAIN_SECONDS)
    stubborn = [*filter(is_alive, marked), *_marked(prefix)]
    for process in stubborn:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    _wait_for(stubborn, time.monotonic() + _KILL_SECONDS)


def _marked(prefix: str) -> dict[psutil.Process, dict[str, str]]:
    """Each with its environment."""
    found = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):  # gone already, or another user's
            if (environment := process.environ()).get(MARK, "").startswith(prefix):
                found[process] = environment
    return found


def _wait_for(processes: Collection[psutil.Process], deadline: float) -> None:
    # Not psutil.wait_procs, which waits out a zombie that is not our child, as in a container with no init.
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
    sys.stdin.buffer.read()
    end_marked(sys.argv[1])
