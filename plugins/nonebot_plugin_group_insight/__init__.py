"""Group Insight for NoneBot2. Loading it forwards events; a chat handler asks for `context_parts`."""

from dataclasses import dataclass
from typing import Annotated, Any

from nonebot import get_driver, get_plugin_config, logger
from nonebot.adapters import Bot as AnyBot
from nonebot.adapters import Event as AnyEvent
from nonebot.adapters.onebot.v11 import Bot, Event, Message, MessageEvent, MessageSegment
from nonebot.compat import model_dump
from nonebot.matcher import Matcher, current_event, current_matcher
from nonebot.message import event_preprocessor
from nonebot.params import Depends
from nonebot.plugin import PluginMetadata

from group_insight_client import Guidance, Sidecar, Turn

from .config import Config

__all__ = ["ContextBlock", "ContextParts", "context_block", "context_parts"]

__plugin_meta__ = PluginMetadata(
    name="Group Insight",
    description="让机器人学会每个群的说话方式",
    usage="在聊天处理函数中声明 ContextParts 参数，用它的 messages() 生成本轮请求",
    type="library",
    config=Config,
    supported_adapters={"~onebot.v11"},
)

_STATE_KEY = "group_insight_turn"

_sidecar = Sidecar(get_plugin_config(Config).settings(), logger)
get_driver().on_shutdown(_sidecar.aclose)


@dataclass(frozen=True, slots=True)
class _Answering:
    event: MessageEvent  # a matcher's state outlives its event, in a dialogue of several steps
    turn: Turn


async def context_parts(matcher: Matcher, event: AnyEvent) -> Guidance:
    """What to add to this turn's request; empty if there is nothing, or no sidecar.

    If the group has a direct reply, this sends it and finishes the matcher, so that no model is called.
    An auto-responder's message finishes it too, with nothing sent.
    Whatever the matcher sends to this chat from here on is reported as the turn's reply.
    """
    if not isinstance(event, MessageEvent):
        return Guidance()
    turn = await _sidecar.open_turn(_as_received(event), event.get_plaintext(), to_bot=event.to_me)
    if turn is None:
        return Guidance()
    if turn.is_automatic:
        await matcher.finish()
    matcher.state[_STATE_KEY] = _Answering(event, turn)
    if turn.direct_reply:
        await matcher.finish(MessageSegment.text(turn.direct_reply))
    return turn.guidance


async def context_block(matcher: Matcher, event: AnyEvent) -> str:
    """`context_parts` as one text, for the end of this turn's prompt."""
    return (await context_parts(matcher, event)).prompt


ContextParts = Annotated[Guidance, Depends(context_parts, use_cache=False)]
ContextBlock = Annotated[str, Depends(context_block, use_cache=False)]


@event_preprocessor
async def _forward(event: Event) -> None:
    _sidecar.forward(_as_received(event))


@Bot.on_called_api
async def _report(
    bot: AnyBot, exception: Exception | None, action: str, params: dict[str, Any], result: object
) -> None:
    matcher = current_matcher.get(None)
    answering: _Answering | None = matcher.state.get(_STATE_KEY) if matcher else None
    if exception or answering is None or answering.event is not current_event.get(None):
        return
    if bot.self_id == str(answering.event.self_id) and answering.turn.is_answered_by(action, params):
        _sidecar.delivered(answering.turn, _segments(Message(params.get("message"))), result)


def _as_received(event: Event) -> dict[str, Any]:
    if not isinstance(event, MessageEvent):
        return model_dump(event)
    # The adapter has taken the quote and the leading mention out of `message`.
    fields = model_dump(event, exclude={"message", "original_message", "reply", "to_me"})
    return fields | {"message": _segments(event.original_message)}


def _segments(message: Message) -> list[dict[str, Any]]:
    return [{"type": segment.type, "data": segment.data} for segment in message]
