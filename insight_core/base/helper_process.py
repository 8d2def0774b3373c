"""The start of a process that leaves Ctrl-C to its parent. This module must stay quick to import."""

import pickle
import signal


def run_as_helper(pickled_function: bytes, *arguments: object) -> None:
    """The function is unpickled only now, since its imports take seconds, in which Ctrl-C could fall."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # An exiting parent sends SIGTERM and waits. Were it ignored, as inherited, both would wait for ever.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    pickle.loads(pickled_function)(*arguments)
