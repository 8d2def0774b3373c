"""AstrBot's hooks. Only its OneBot v11 platform is served."""

from typing import Any, ClassVar, cast

from astrbot.api import AstrBotConfig, logger
from astrbot.api.event import AstrMessageEvent, MessageChain, ResultContentType, filter
from astrbot.api.provider import ProviderRequest
from astrbot.api.star import Context, Star
from astrbot.core.agent.message import TextPart
from astrbot.core.platform.sources.aiocqhttp.aiocqhttp_message_event import AiocqhttpMessageEvent

from .group_insight_client import Guidance, Settings, SettingsError, Sidecar, Turn
from .watching import WatchedBot

_FIRST, _LAST = 10_000, -10_000
_FROM_THE_MODEL = (ResultContentType.LLM_RESULT, ResultContentType.STREAMING_RESULT)


class Forwarding(filter.CustomFilter):
    """Sees every event and matches none: a match would wake the bot and count against its rate limit."""

    sidecar: ClassVar[Sidecar | None] = None  # AstrBot makes the filter itself, before the plugin

    def filter(self, event: AstrMessageEvent, cfg: AstrBotConfig) -> bool:
        if self.sidecar and (received := _as_received(event)):
            self.sidecar.forward(received)
        return False


class GroupInsight(Star):
    def __init__(self, context: Context, config: AstrBotConfig) -> None:
        super().__init__(context)
        self._config = config

    async def initialize(self) -> None:
        form = {name: self._config.get(name) for name in ("token", "url", "timeout")}
        try:
            Forwarding.sidecar = Sidecar(Settings.from_form(**form), logger)
        except SettingsError as error:  # stay loaded, so that the dashboard offers the settings
            logger.warning(str(error))

    async def terminate(self) -> None:
        sidecar, Forwarding.sidecar = Forwarding.sidecar, None
        if sidecar:
            await sidecar.aclose()

    @filter.custom_filter(Forwarding, priority=_FIRST)
    async def forward(self, event: AstrMessageEvent) -> None:
        """把群聊和私聊消息交给 Group Insight。"""

    @filter.on_llm_request(priority=_LAST)
    async def add_context(self, event: AstrMessageEvent, request: ProviderRequest) -> None:
        """在本轮请求里加上这个群的说话方式。"""
        sidecar, received = Forwarding.sidecar, _as_received(event)
        if not (sidecar and received and isinstance(event, AiocqhttpMessageEvent)):
            return
        turn = await sidecar.open_turn(received, event.message_str, to_bot=event.is_at_or_wake_command)
        if turn is None:
            return
        _report_sends(sidecar, turn, event)
        if turn.is_automatic:
            event.stop_event()
        elif turn.direct_reply:
            await event.send(MessageChain().message(turn.direct_reply))
            event.stop_event()
        else:
            _place(turn.guidance, request, self.context.get_config(event.unified_msg_origin))


def _place(guidance: Guidance, request: ProviderRequest, config: AstrBotConfig) -> None:
    request.system_prompt = guidance.system(request.system_prompt)
    if as_turns := _has_room_for_turns(config):
        # The mark that AstrBot gives a persona's sample dialogue, to keep it out of the saved history.
        request.contexts = [
            *request.contexts,
            *(turn | {"_no_save": True} for turn in guidance.example_turns()),
        ]
    if closing := guidance.closing(after_example_turns=as_turns):
        request.extra_user_content_parts.append(TextPart(text=closing).mark_as_temp())


def _has_room_for_turns(config: AstrBotConfig) -> bool:
    """Under a limit on turns, examples would push real ones out of the history for good."""
    match config:
        case {"agent_runner": {"runner_type": "local", "config": {"compression": {"max_turns": -1}}}}:
            return True
    return False


def _as_received(event: AstrMessageEvent) -> dict[str, Any] | None:
    raw = event.message_obj.raw_message
    return raw if isinstance(event, AiocqhttpMessageEvent) and isinstance(raw, dict) else None


def _report_sends(sidecar: Sidecar, turn: Turn, event: AiocqhttpMessageEvent) -> None:
    def report(action: str, params: dict[str, Any], result: object) -> None:
        # AstrBot also sends its own notices, such as that the model failed. Those are no reply.
        sending = event.get_result()
        is_reply = turn.direct_reply or (sending and sending.result_content_type in _FROM_THE_MODEL)
        if is_reply and turn.is_answered_by(action, params) and isinstance(params.get("message"), list):
            sidecar.delivered(turn, params["message"], result)

    # An event that makes several requests has a turn for each, and a bubble belongs to the newest.
    bot = event.bot.unwatched if isinstance(event.bot, WatchedBot) else event.bot
    event.bot = cast(Any, WatchedBot(bot, report))
