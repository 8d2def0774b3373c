"""The parts of the live process, put together, started and stopped."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from chat_runtime.dispatch.commands import Commands
from chat_runtime.dispatch.conversations import Conversations
from chat_runtime.group_files import GroupFileCache
from chat_runtime.heartbeat import Heartbeat
from chat_runtime.ingest.auto_replies import AutoReplies
from chat_runtime.ingest.consent import Consent
from chat_runtime.ingest.incoming import IncomingMessage
from chat_runtime.ingest.recorder import Recorder
from chat_runtime.ingest.retractions import Retractions
from chat_runtime.metrics import Metrics
from chat_runtime.platforms.base import EventHandler, Platform
from chat_runtime.platforms.onebot import Accounts, run_forward
from chat_runtime.platforms.rests import Rests
from chat_runtime.proactive.deciding import Decider
from chat_runtime.proactive.following import Follower
from chat_runtime.proactive.openings import Opener
from chat_runtime.reloading import SettingsReloader
from chat_runtime.turn.composing import Composer
from chat_runtime.turn.context import ContextBuilder
from chat_runtime.turn.deliveries import Deliveries
from chat_runtime.turn.journal import Journal
from chat_runtime.turn.outgoing import Outgoing
from insight_core.admin.erasure import finish_erasures
from insight_core.workspace import Workspace

_DRAIN_SECONDS = 60


class Runtime:
    def __init__(
        self, workspace: Workspace, platform: Callable[[EventHandler], Platform] | None = None
    ) -> None:
        """The bot speaks through its OneBot accounts, unless it is given another `platform`."""
        settings = workspace.settings
        self.workspace = workspace
        self.metrics = metrics = Metrics()
        self.file_cache = GroupFileCache(workspace)
        self.gate = workspace.gate()
        self.recaller = workspace.recaller(self.gate)
        self.contexts = ContextBuilder(workspace, self.file_cache, self.recaller, metrics)
        consent = Consent(workspace, self.contexts.requests.warnings)
        self.recorder = Recorder(
            workspace, metrics, consent, self._dispatch, Retractions(workspace, self.file_cache.drop)
        )
        self.deliveries = Deliveries(workspace, self.recorder, self.contexts)
        self.rests = Rests(workspace.home, lambda: workspace.settings, lambda: workspace.clock())
        self.accounts = Accounts(
            self.recorder.submit,
            self.rests,
            zone=settings.timezone,
            call_timeout=settings.sending.timeout_seconds,
            clock=workspace.clock,
            on_heartbeat=self.recorder.timekeeper.hear_heartbeat,
        )
        self.platform: Platform = platform(self.recorder.submit) if platform else self.accounts
        self.outgoing = Outgoing(
            workspace, self.platform, self.rests, self.file_cache, self.deliveries, metrics
        )
        self.composer = Composer(workspace, self.contexts, self.gate)
        self.journal = journal = Journal(workspace.store, lambda: workspace.clock(), metrics)
        follower = Follower(workspace, self.file_cache)
        commands = Commands(workspace, self.platform, self.contexts, self.outgoing, follower, journal)
        decider = Decider(workspace, self.contexts, self.composer, self.gate, self.outgoing.send)
        self.auto_replies = AutoReplies()
        self._conversations = Conversations(
            workspace,
            self.composer,
            self.outgoing,
            commands,
            follower,
            decider,
            journal,
            self.recorder.drain,
            self.recorder.timekeeper,
            self.auto_replies,
        )
        self.opener = Opener(workspace, self.platform, self.contexts, self.composer, self.outgoing, journal)
        self._settings = SettingsReloader(workspace)
        self.heartbeat = Heartbeat(
            workspace,
            self.platform,
            self._own_faults,
            self._own_warnings,
            lambda: self.recorder.timekeeper.problem,
        )
        metrics.accounts.set_function(lambda: len(self.platform.connected))
        metrics.bad_events.set_function(lambda: self.accounts.bad_events)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """If a part fails, so does this block: a process that no longer records must not look alive."""
        await asyncio.to_thread(finish_erasures, self.workspace)
        self.contexts.note_erasures()
        async with self.gate, asyncio.TaskGroup() as tasks:
            recording = tasks.create_task(self.recorder.run())
            connections = [
                run_forward(self.accounts, str(each.url), each.token.get_secret_value())
                for each in self.workspace.settings.serve.forward
            ]
            loops = [self._settings.run(), self.opener.run(), *connections]
            background = [tasks.create_task(loop) for loop in loops]
            yield
            for task in background:
                task.cancel()
            await asyncio.wait_for(self.recorder.drain(), _DRAIN_SECONDS)
            await self._conversations.close()
            recording.cancel()

    @property
    def is_idle(self) -> bool:
        """No turn is under way."""
        return self._conversations.is_idle

    def faults(self) -> list[str]:
        """What keeps the bot from receiving or sending."""
        accounts = (f"account {bot_id}: {why}" for bot_id, why in self.platform.health().items() if why)
        return [*accounts, *self._own_faults()]

    def _own_faults(self) -> list[str]:
        found = [*self.rests.faults(), *filter(None, [self.recorder.problem])]
        if self.workspace.settings.serve.forward and not self.accounts.health():
            found.append("no forward connection has opened yet")
        return found

    def warnings(self) -> list[str]:
        """What it is working around."""
        return [*self._own_warnings(), *filter(None, [self.recorder.timekeeper.problem])]

    def _own_warnings(self) -> list[str]:
        return [
            *filter(None, [self._settings.problem]),
            *self.file_cache.problems(),
            *self.rests.warnings(),
        ]

    def _dispatch(self, incoming: IncomingMessage) -> None:
        self.contexts.roster.observe(incoming)
        self._conversations.dispatch(incoming)
