"""What the bot does at once, with no model: vetoes, requests about quiet or memory, game protocols."""

import asyncio
import re
import time
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from chat_runtime.ingest.incoming import IncomingMessage
from chat_runtime.ingest.vetoes import apply_veto
from chat_runtime.ingest.waking import is_veto
from chat_runtime.platforms.base import Platform
from chat_runtime.proactive.following import Follower
from chat_runtime.turn.composing import direct
from chat_runtime.turn.context import ContextBuilder
from chat_runtime.turn.history import read_history
from chat_runtime.turn.journal import Journal
from chat_runtime.turn.outgoing import Outgoing
from insight_core.admin.retractions import drop_late_pins
from insight_core.base.clock import HOUR
from insight_core.base.messages.addressing import commanded_bot
from insight_core.base.messages.model import Speaker
from insight_core.base.messages.private import private_peer
from insight_core.base.settings import Settings
from insight_core.base.templates import template
from insight_core.base.text import fold
from insight_core.db.decisions import Decision, Kind
from insight_core.protocols.aim import aimed_at_us
from insight_core.workspace import Workspace

_BE_QUIET = re.compile(
    r"(?:闭嘴|安静(?:一下|一会儿?|点)?|别说话了?|别插话了?|be quiet|shut up|quiet)"
    r"\s*(?:(\d{1,3})\s*(?:个?小时|h|hours?))?[\s!。.]*"
)
_END_QUIET = re.compile(r"(?:可以说话了|说话吧|you can talk(?: again| now)?)[\s!。.]*")


def addressee(incoming: IncomingMessage, bots: Container[str], names: Sequence[str] = ()) -> str | None:
    """Which of these accounts would take the message as a command."""
    author = incoming.quoted.user_id if incoming.quoted else None
    return commanded_bot(incoming.message, incoming.chat.group_id, incoming.bot_id, bots, names, author)


def vetoes_a_reply(incoming: IncomingMessage, owner: str | None) -> bool:
    quoted = incoming.quoted
    if not (quoted and quoted.speaker is Speaker.OWN_BOT and is_veto(incoming.message.text)):
        return False
    return _is_in_charge(incoming, owner) and addressee(incoming, {quoted.user_id}) is not None


def quiet_hours_asked(incoming: IncomingMessage, text: str, settings: Settings) -> float | None:
    """0 ends the quiet. None if this is no such request, or not an admin's."""
    if not _is_in_charge(incoming, settings.owner):
        return None
    if request := _BE_QUIET.fullmatch(folded := fold(text)):
        return float(request[1] or settings.for_group(incoming.chat.group_id).attention.quiet_hours)
    return 0 if _END_QUIET.fullmatch(folded) else None


def _is_in_charge(incoming: IncomingMessage, owner: str | None) -> bool:
    in_group = not private_peer(incoming.chat.group_id)
    return in_group and (incoming.is_admin or incoming.message.user_id == owner)


@dataclass(frozen=True)
class Commands:
    workspace: Workspace
    platform: Platform
    contexts: ContextBuilder
    outgoing: Outgoing
    follower: Follower
    journal: Journal

    async def veto(self, incoming: IncomingMessage) -> None:
        exposure = await asyncio.to_thread(apply_veto, self.workspace, incoming)
        # Where the bot only listens, a message with no exposure is the account holder's own.
        if incoming.quoted and (exposure or self.workspace.settings.mode_of(incoming.chat.group_id).speaks):
            for message_id in exposure.message_ids if exposure else [incoming.quoted.message_id]:
                await self.platform.recall(incoming.quoted.user_id, message_id)

    async def keep_quiet(self, incoming: IncomingMessage, bot_id: str, hours: float) -> None:
        chat, message, now = incoming.chat, incoming.message, self.workspace.clock()
        until = self.follower.watch(chat).quiet_until = now + hours * HOUR
        await self.journal.write(
            Decision(
                chat_id=chat.id,
                time=now,
                bot_id=bot_id,
                kind=Kind.QUIET,
                outcome="quieted" if hours else "released",
                message_seqs=[message.seq],
                scores={"until": until},
            )
        )
        answer = template(__package__, "quiet.j2").render(hours=hours, english=message.text.isascii()).strip()
        context = replace(self.contexts.bare(bot_id, chat.group_id, message.user_id), direct_reply=answer)
        await self.outgoing.send(direct(context))

    async def grant(self, incoming: IncomingMessage, bot_id: str, request: str, *, may_answer: bool) -> None:
        started, message = time.monotonic(), incoming.message
        context = await self.contexts.grant(bot_id, incoming.chat.group_id, message.user_id, request)
        await asyncio.to_thread(drop_late_pins, self.workspace, incoming.chat, message)
        if context and may_answer:
            context = replace(context, message_seqs=(message.seq,))
            ending = await self.outgoing.send(direct(context), started)
            if not context.leaves_no_record:
                await self.journal.note(incoming.chat, bot_id, Kind.WOKEN, ending, context, [message.seq])

    async def answer_game(self, incoming: IncomingMessage) -> None:
        """Answer a game bot's prompt with the command that the group's people use."""
        chat, message, started = incoming.chat, incoming.message, time.monotonic()
        settings = self.workspace.settings.for_group(chat.group_id)
        _, recent = await asyncio.to_thread(read_history, self.workspace, chat, [incoming])
        last_own = next((each for each in reversed(recent) if each.speaker is Speaker.OWN_BOT), None)
        for bot_id in sorted(self.platform.connected):
            aimed = aimed_at_us(
                message, incoming.quoted, bot_id, settings.persona.names, last_own, settings.protocols
            )
            if not (aimed and self.outgoing.is_open(bot_id, chat.group_id)):
                continue
            if context := self.contexts.command_for(bot_id, chat.group_id, message.user_id, message.text):
                ending = await self.outgoing.send(direct(context), started)
                await self.journal.note(chat, bot_id, Kind.PROTOCOL, ending, context, [message.seq])
                return
