"""Telling Dagster of a group costs as much as learning from it, so a large sweep does both at once."""

import multiprocessing
import os
import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from insight_core.base.errors import SweepError
from insight_core.base.helper_process import run_as_helper
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.db.chats import Chat
from insight_core.pipeline.run import GroupOutcome, Sweep
from insight_core.pipeline.sharding import Shard
from insight_core.workspace import Workspace


class TwoCoreSweep(Sweep):
    """A second process writes the groups' files, while this one reports them and marks them as swept."""

    def write_files(self, chats: Sequence[Chat]) -> Iterator[GroupOutcome]:
        home, settings = self._workspace.home, self._workspace.settings
        is_large = self._options.is_whole and len(chats) >= settings.sweep.second_process_from
        if not is_large or os.cpu_count() == 1:
            yield from super().write_files(chats)
            return
        processes = multiprocessing.get_context("spawn")  # a fork would share this one's connections
        receiver, sender = processes.Pipe(duplex=False)
        shard = Shard(self._options, self._workspace.clock(), list(chats))
        work = pickle.dumps(partial(_write, home, settings, bool(self._gate), shard))
        # A daemon, since an interrupt in the caller leaves this generator open until the process exits.
        child = processes.Process(name="sweep", daemon=True, target=run_as_helper, args=(work, sender))
        with sender:
            child.start()
        try:
            with receiver:
                while isinstance(message := receiver.recv(), GroupOutcome):
                    yield message
            self.failures |= message
        except EOFError:
            raise SweepError("The sweep's second process died. The next sweep takes up its work.") from None
        finally:
            child.kill()  # it has nothing left to do, or nobody left to tell
            child.join()


def _write(home: Home, settings: Settings, has_llm: bool, shard: Shard, sender: Connection) -> None:
    """Sends each outcome and then the failures. It ends at its next send if the parent is gone."""
    with suppress(BrokenPipeError), Workspace.open(home, settings) as workspace:
        sweep = shard.sweep(shard.as_begun(workspace), workspace.gate() if has_llm else None)
        for outcome in sweep.write_files(shard.chats):
            sender.send(outcome)
        sender.send(sweep.failures)
