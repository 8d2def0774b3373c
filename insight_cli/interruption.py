"""Ctrl-C ends any command with one line.

It can fall anywhere, and libraries log it, wrap it in errors of their own, or drop it in a finalizer.
So what counts is that the key was pressed, and not which exception comes out.
"""

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130  # the exit status, as shells report it
_RETRY_SECONDS = 0.05


@contextmanager
def one_line_if_interrupted() -> Iterator[None]:
    was_pressed = False

    def on_press(*_signal: object) -> None:
        nonlocal was_pressed
        was_pressed = True
        raise KeyboardInterrupt

    for handler in logging.root.handlers:
        handler.addFilter(lambda record: not (record.exc_info and _is_interrupt(record.exc_info[1])))
    sys.unraisablehook = _raise_again
    if is_heeded := signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # a background job ignores it
        signal.signal(signal.SIGINT, on_press)
    try:
        yield
    except BaseException as error:
        is_success = isinstance(error, SystemExit) and not error.code  # it is how `chat` is meant to end
        if is_success or not (was_pressed or _is_interrupt(error)):
            raise
        logging.disable()
        print("Interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    finally:
        if is_heeded:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own exit takes a while


def _is_interrupt(error: BaseException | None) -> bool:
    """During a run Dagster handles the signal, and raises a class of its own."""
    while error is not None:
        if isinstance(error, KeyboardInterrupt) or type(error).__name__ == "DagsterExecutionInterruptedError":
            return True
        error = error.__context__
    return False


def _raise_again(dropped: sys.UnraisableHookArgs) -> None:
    if not _is_interrupt(dropped.exc_value):
        sys.__unraisablehook__(dropped)
        return
    later = threading.Timer(
        _RETRY_SECONDS, signal.raise_signal, [signal.SIGINT]
    )  # once the finalizer is over
    later.daemon = True
    later.start()
