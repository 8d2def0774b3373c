"""Passing a child process's output on as this one's own."""

import sys
import threading
from contextlib import suppress
from subprocess import Popen
from typing import IO, TextIO

_FINISH_SECONDS = 1


class Relay:
    def __init__(self) -> None:
        self._is_muted = False
        self._threads: list[threading.Thread] = []

    def follow(self, process: Popen[bytes]) -> None:
        for streams in ((process.stdout, sys.stdout), (process.stderr, sys.stderr)):
            thread = threading.Thread(target=self._copy, args=streams, name="relay", daemon=True)
            thread.start()
            self._threads.append(thread)

    def mute(self) -> None:
        self._is_muted = True

    def finish(self) -> None:
        """Waits for the last words of a process that has ended."""
        while self._threads:
            self._threads.pop().join(_FINISH_SECONDS)

    def _copy(self, source: IO[bytes], target: TextIO) -> None:
        with source:
            for line in source:
                if not self._is_muted:
                    with suppress(OSError):  # with nobody left to read it, the child must still not block
                        target.write(line.decode(errors="replace").rstrip() + "\n")
                        target.flush()
