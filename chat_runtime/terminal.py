"""The bot's turn in a terminal. The conversation is kept in memory and stored nowhere."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from itertools import count

from chat_runtime.runtime import Runtime
from chat_runtime.turn.composing import direct
from chat_runtime.turn.replies import Reply
from insight_core.base.errors import LlmError
from insight_core.base.messages.model import Message
from insight_core.base.messages.segments import tidy


def talk(
    runtime: Runtime,
    *,
    bot_id: str,
    chat_id: str,
    user_id: str,
    lines: Iterable[str],
    say: Callable[[str], None],
    explain: Callable[[str], None],
) -> bool:
    """`explain` is told why a line got no reply. Returns whether the model answered every time."""
    workspace, numbers = runtime.workspace, count(1)
    recent: deque[Message] = deque(maxlen=workspace.settings.for_group(chat_id).turn.context_messages)
    answered = True

    def remember(speaker_id: str, text: str) -> Message:
        recent.append(Message(next(numbers), "", int(workspace.clock()), speaker_id, "", text))
        return recent[-1]

    async def reply_to(call: Message) -> Reply:
        if granted := await runtime.contexts.grant(bot_id, chat_id, user_id, call.text):
            if granted.leaves_no_record:
                recent.clear()
            return direct(granted)
        return await runtime.composer.answer(bot_id, chat_id, [call], list(recent))

    # The loop runs only for a turn, so that Ctrl-C interrupts the wait for input.
    with asyncio.Runner() as runner:
        runner.run((opened := AsyncExitStack()).enter_async_context(runtime.gate))
        for text in filter(None, map(tidy, lines)):
            call = remember(user_id, text)
            try:
                reply = runner.run(reply_to(call))
            except LlmError as error:
                answered = False
                explain(str(error))
                continue
            if reason := reply.withheld or runtime.outgoing.objection(reply):
                explain(f"withheld: {reason}")
                continue
            for bubble in reply.bubbles:
                say(bubble)
                runtime.contexts.requests.warnings.note_delivery(chat_id, user_id, bubble)
                remember(bot_id, bubble)
                runtime.contexts.note_said(chat_id, bubble, user_id)
        runner.run(opened.aclose())
    return answered
